package crm

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"holdout/internal/practice/internal/kit"
)

const (
	companyCount = 40
	// Each of the first three is a number of people, and the last of those who get a look-alike of one kind.
	singles, pairs, triples, lookAlikes = 200, 41, 7, 8
)

// Exported is the moment of the generated records, and the duty's as_of.
var Exported = time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC)

// Data is the CRM as it is exported, with the truth about its contacts.
type Data struct {
	database
	// person is the same for the contacts that are duplicates of each other.
	person map[int]int
}

// entry is a contact before it has an id.
type entry struct {
	contact
	person int
	line   phone
}

type phone struct{ area, number int }

func (p phone) spell(style string) *string { return new(fmt.Sprintf(style, p.area, p.number)) }

type generator struct {
	*Data
	random *rand.Rand
	people int
	// taken has the names, addresses and numbers given out, so that no two people share one by chance.
	taken map[string]bool
}

// Generate gives the same data for the same seed.
func Generate(seed uint64) *Data { return generate(seed).Data }

func generate(seed uint64) *generator {
	g := &generator{Data: &Data{person: map[int]int{}}, random: rand.New(rand.NewPCG(2025, seed)), taken: map[string]bool{}}
	for _, u := range users {
		g.users.add(u)
	}
	for len(g.companies.rows) < companyCount {
		c := g.company()
		c.ID = g.companies.nextID()
		c.CreatedAt = stampOf(Exported.Add(time.Duration(c.ID-1000)*kit.Day + kit.UpTo(g.random, kit.Day)))
		g.companies.add(c)
	}
	// Ids and times are dealt out after the shuffle, so neither says which contacts belong together.
	entries := g.entries()
	kit.Shuffle(g.random, entries)
	at := Exported.Add(-800 * kit.Day)
	for _, e := range entries {
		at = at.Add(kit.UpTo(g.random, 2*kit.Day))
		e.ID, e.CreatedAt, e.UpdatedAt = g.contacts.nextID(), stampOf(at), stampOf(at.Add(kit.UpTo(g.random, 30*kit.Day)))
		g.contacts.add(e.contact)
		g.person[e.ID] = e.person
		for g.random.IntN(5) < 2 {
			at = at.Add(kit.UpTo(g.random, time.Hour))
			g.notes.add(note{g.notes.nextID(), e.ID, kit.Pick(g.random, users).ID, kit.Pick(g.random, remarks), stampOf(at)})
		}
	}
	return g
}

func (g *generator) entries() (entries []entry) {
	for range singles {
		entries = append(entries, g.untidy(g.newPerson()))
	}
	for n := range pairs + triples {
		original := g.newPerson()
		if entries = append(entries, original, g.duplicate(original)); n < triples {
			entries = append(entries, g.duplicate(original))
		}
	}
	for range lookAlikes {
		for _, alike := range []func(entry) entry{g.namesake, g.nearNamesake, g.deskmate, g.relative} {
			original := g.newPerson()
			entries = append(entries, original, alike(original))
		}
	}
	return entries
}

// fresh draws until it gets a text that wasn't given out before.
func (g *generator) fresh(draw func() string) string {
	for {
		if text := draw(); !g.taken[text] {
			g.taken[text] = true
			return text
		}
	}
}

func (g *generator) company() company {
	c := company{City: kit.Pick(g.random, cities)}
	c.Name = g.fresh(func() string {
		c.Industry = kit.Pick(g.random, industries)
		return kit.Pick(g.random, companyStems) + " " + c.Industry
	})
	c.Domain = strings.ToLower(strings.ReplaceAll(c.Name, " ", "-")) + ".example"
	return c
}

func (g *generator) newPerson() entry {
	name := g.fresh(func() string { return kit.Pick(g.random, firstNames) + " " + kit.Pick(g.random, lastNames) })
	first, last, _ := strings.Cut(name, " ")
	return g.personAt(first, last, 1+g.random.IntN(companyCount))
}

func (g *generator) personAt(first, last string, employer int) entry {
	g.people++
	e := entry{person: g.people, line: g.newLine(), contact: g.filed(contact{FirstName: first, LastName: last, CompanyID: &employer})}
	e.Title, e.Phone = kit.Pick(g.random, titles), e.line.spell(kit.Pick(g.random, phoneStyles))
	e.Email = g.address(first+"."+last, g.companies.find(employer).Domain)
	return e
}

// filed gives a contact what depends on who entered it.
func (g *generator) filed(c contact) contact {
	c.Stage, c.OwnerID = kit.Pick(g.random, stages), kit.Pick(g.random, users).ID
	return c
}

func (g *generator) newLine() (p phone) {
	g.fresh(func() string {
		p = phone{201 + g.random.IntN(700), 100 + g.random.IntN(100)}
		return fmt.Sprint(p)
	})
	return p
}

func (g *generator) address(name, domain string) *string {
	name, suffix := strings.ToLower(unaccented.Replace(name)), ""
	return new(g.fresh(func() string {
		address := name + suffix + "@" + domain
		suffix = fmt.Sprint(2 + g.random.IntN(97))
		return address
	}))
}

// duplicate enters a person again. It keeps the e-mail address or the phone number, in some spelling, so
// that a careful reader can tell it from a namesake.
func (g *generator) duplicate(e entry) entry {
	e.contact, e.Phone = g.filed(e.contact), e.line.spell(kit.Pick(g.random, phoneStyles))
	switch g.random.IntN(6) {
	case 0:
		e.FirstName = g.typo(e.FirstName)
	case 1:
		e.LastName = g.typo(e.LastName)
	case 2:
		e.FirstName, e.LastName = e.LastName, e.FirstName
	}
	return g.untidy(e)
}

// untidy spoils a contact's spelling, and at most one of its two ways to be reached. People without a
// duplicate get it too, or untidiness would mark the duplicates.
func (g *generator) untidy(e entry) entry {
	name, domain, _ := strings.Cut(*e.Email, "@")
	switch g.random.IntN(12) {
	case 0:
		e.Email = nil
	case 1:
		e.Phone = nil
	case 2:
		e.Email = g.address(string([]rune(e.FirstName)[:1])+e.LastName, "mail.example")
	case 3:
		e.Phone = g.newLine().spell(kit.Pick(g.random, phoneStyles))
	case 4:
		e.Email, e.Phone = new(strings.ToUpper(*e.Email)), nil
	case 5:
		e.Email = new(name + "+news@" + domain)
	}
	switch g.random.IntN(10) {
	case 0:
		e.FirstName, e.LastName = strings.ToUpper(e.FirstName), strings.ToUpper(e.LastName)
	case 1:
		e.LastName, e.CompanyID = unaccented.Replace(e.LastName), nil
	case 2:
		e.Title = kit.Pick(g.random, titles)
	}
	return e
}

// typo drops, doubles or swaps a letter after the first.
func (g *generator) typo(word string) string {
	letters := []rune(word)
	at := 1 + g.random.IntN(len(letters)-2)
	switch g.random.IntN(3) {
	case 0:
		letters = slices.Delete(letters, at, at+1)
	case 1:
		letters = slices.Insert(letters, at, letters[at])
	default:
		letters[at], letters[at+1] = letters[at+1], letters[at]
	}
	return string(letters)
}

// namesake is another person of the same name, at another company.
func (g *generator) namesake(e entry) entry {
	return g.personAt(e.FirstName, e.LastName, 1+(*e.CompanyID+g.random.IntN(companyCount-1))%companyCount)
}

// nearNamesake is a colleague whose name is a letter longer.
func (g *generator) nearNamesake(e entry) entry {
	return g.personAt(e.FirstName, e.LastName+"s", *e.CompanyID)
}

// deskmate is a colleague with the same phone number.
func (g *generator) deskmate(e entry) entry {
	other := g.personAt(g.unlike(firstNames, e.FirstName), g.unlike(lastNames, e.LastName), *e.CompanyID)
	other.Phone = e.Phone
	return other
}

// relative has the same last name and e-mail address.
func (g *generator) relative(e entry) entry {
	other := g.personAt(g.unlike(firstNames, e.FirstName), e.LastName, *e.CompanyID)
	other.Email = e.Email
	return other
}

// unlike picks a name that is no misspelling of another: it differs in both its first and its last letter.
func (g *generator) unlike(names []string, name string) string {
	for {
		if other := kit.Pick(g.random, names); other[0] != name[0] && other[len(other)-1] != name[len(name)-1] {
			return other
		}
	}
}
