package crm

import "strings"

// Names are put together from these at random. Domains end in .example, and phone numbers in 555-01xx,
// which are set aside for fiction.
var (
	firstNames = strings.Fields(`Aaliyah Adrian Agnes Ahmed Alice Amara Anders Beatriz Bernard Bianca Carlos Catherine Chiara
		Daniel Deborah Dmitri Eleanor Emeka Esther Farid Felix Fiona Gabriel Grace Hannah Hassan Hiroshi Ingrid Isaac
		Jasmine Joseph Julia Kenneth Kwame Laura Leonard Lucia Marcus Margaret Mehmet Miriam Nadia Nathan Noemi Oliver
		Patricia Philip Priya Rachel Rafael Robert Samuel Sofia Stephen Tamara Thomas Ursula Victor Wendy Xavier Yusuf Zainab`)
	lastNames = strings.Fields(`Abbott Adeyemi Alvarez Andersen Bakker Banerjee Bennett Brennan Castillo Chapman Costa Dalton
		Dubois Edwards Eriksson Farouk Fischer Fitzgerald Gallagher Gupta Haddad Hoffmann Holloway Ibrahim Ivanov Jensen
		Kaplan Kowalski Larsen Lindqvist MacLeod Mendoza Moreau Murphy Nakamura Nguyen Novak O'Connor Okafor Olsen
		Papadopoulos Petrov Quinn Rahman Reyes Romano Russell Santos Schneider Silva Sullivan Takahashi Thompson Torres
		Underwood Vargas Wagner Whitaker Yamamoto Yilmaz Zhang Zimmerman Müller Núñez Šimek`)
	companyStems = strings.Fields(`Alderwick Brightmoor Cobaltine Dunmarrow Elmhollow Fernquay Glenvarra Harrowden Ironvale
		Junipero Kestrelby Larkmere Mossgrove Northwick Oakenfold Pinemarsh`)
	industries = []string{"Freight", "Foods", "Software", "Health", "Energy"}
	cities     = []string{"Austin", "Boston", "Chicago", "Denver", "Portland", "Seattle"}
	titles     = []string{"Buyer", "Controller", "Engineer", "Head of IT", "Office manager", "Owner", "Sales director"}
	remarks    = []string{
		"Left a voicemail.", "Asked for a quote.", "Met at the trade fair.", "Wants a call next quarter.",
		"Sent the price list.", "Happy with the trial.", "Invoice went to the wrong address.", "Prefers e-mail to calls.",
	}
	phoneStyles = []string{"(%03d) 555-%04d", "%03d-555-%04d", "+1 %03d 555 %04d", "%03d.555.%04d", "+1-%03d-555-%04d"}
	unaccented  = strings.NewReplacer("ü", "u", "ú", "u", "ñ", "n", "Š", "S", "š", "s", "'", "")
)
