package secret

import (
	"encoding/binary"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"holdout/internal/fold"
	"holdout/schemas"
	"holdout/schemas/value"
)

// MaxPersonal is how many personal values a workspace remembers. Later ones are still replaced in their fields.
const MaxPersonal = 5_000_000

// Treatment is what happens to a field of personal data.
type Treatment uint8

// The treatments, from the mildest.
const (
	Keep Treatment = iota
	Pseudonym
	Drop
)

// Personal is the fields that a workspace drops or replaces by pseudonyms, and the values that it has met in
// them, by their keyed hashes. It is safe for concurrent use once its fields are named.
type Personal struct {
	key *Key
	// rules are by the folded name.
	rules map[string]*rule

	mu       sync.RWMutex
	possible map[string]bool // whether a rule could mean a name, under some owner
	known    map[uint64]struct{}
	lengths  [longestKnown + 1]bool
}

type rule struct {
	name      string
	treatment Treatment
	met       bool
}

type personalState struct {
	Drop      []string `json:"drop,omitempty"`
	Pseudonym []string `json:"pseudonym,omitempty"`
	// Known has eight bytes for each value, in order. The last of them is its length.
	Known []byte `json:"known,omitempty"`
}

func newPersonal(key *Key, stored *personalState) *Personal {
	p := &Personal{key: key, rules: map[string]*rule{}, possible: map[string]bool{}, known: map[uint64]struct{}{}}
	if stored == nil {
		return p
	}
	p.name(stored.Pseudonym, Pseudonym)
	p.name(stored.Drop, Drop)
	for data := stored.Known; len(data) >= 8; data = data[8:] {
		p.known[binary.BigEndian.Uint64(data)], p.lengths[data[7]] = struct{}{}, true
	}
	return p
}

func (p *Personal) state() *personalState {
	if !p.Active() {
		return nil
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	stored := &personalState{Drop: p.Fields(Drop), Pseudonym: p.Fields(Pseudonym)}
	for _, hash := range slices.Sorted(maps.Keys(p.known)) {
		stored.Known = binary.BigEndian.AppendUint64(stored.Known, hash)
	}
	return stored
}

// Personal gives what the key does with personal data.
func (k *Key) Personal() *Personal { return k.personal }

// Active reports whether any field is named.
func (p *Personal) Active() bool { return len(p.rules) > 0 }

// Fields gives the names that get a treatment, sorted.
func (p *Personal) Fields(treatment Treatment) (names []string) {
	for _, r := range p.rules {
		if r.treatment == treatment {
			names = append(names, r.name)
		}
	}
	slices.Sort(names)
	return names
}

// Name adds fields, and gives those that are new. Nothing takes a field back, or makes its treatment milder.
func (p *Personal) Name(drop, pseudonym []string) (added []string, err error) {
	for _, name := range slices.Concat(drop, pseudonym) {
		if fold.Name(name) == "" {
			return nil, &schemas.InputError{Cause: "--drop or --pseudonym has an empty name"}
		}
	}
	added = p.name(drop, Drop)
	for _, name := range pseudonym {
		if r := p.rules[fold.Name(name)]; r != nil && r.treatment == Drop {
			return nil, &schemas.InputError{Cause: fmt.Sprintf("the field %q is dropped in this workspace, so it can't have a pseudonym", name), Advice: "leave it out of --pseudonym"}
		}
	}
	if added = append(added, p.name(pseudonym, Pseudonym)...); len(added) > 0 {
		p.key.changed()
	}
	return added, nil
}

func (p *Personal) name(names []string, treatment Treatment) (added []string) {
	for _, name := range names {
		if r := p.rules[fold.Name(name)]; r == nil || r.treatment < treatment {
			p.rules[fold.Name(name)], added = &rule{name: strings.TrimSpace(name), treatment: treatment}, append(added, strings.TrimSpace(name))
			clear(p.possible)
		}
	}
	return added
}

// Met reports whether a named field has turned up since the key was loaded.
func (p *Personal) Met(name string) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.rules[fold.Name(name)].met
}

// Spellings gives the folded names by which a rule can mean a member of an owner: email, and user_email or
// users.email. A name such as user[email] or user.email brings an owner of its own.
func Spellings(name string, owners ...string) []string {
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
	spellings := []string{fold.Name(strings.Join(parts, ""))}
	under := func(owner, member string) {
		owner = fold.Name(owner)
		for _, form := range []string{owner, strings.TrimSuffix(owner, "s"), strings.TrimSuffix(owner, "es"), strings.TrimSuffix(owner, "ies") + "y"} {
			spellings = append(spellings, form+member)
		}
	}
	for _, owner := range owners {
		under(owner, spellings[0])
	}
	for i := 0; len(parts) > 1 && i < len(parts); i++ {
		if spellings = append(spellings, fold.Name(parts[i])); i > 0 {
			under(parts[i-1], fold.Name(parts[i]))
		}
	}
	if at := repeatNumber.FindStringIndex(name); at != nil && at[0] > 0 {
		spellings = append(spellings, Spellings(name[:at[0]], owners...)...)
	}
	return spellings
}

// repeatNumber is what a column gets whose name an earlier one has.
var repeatNumber = regexp.MustCompile(`_(?:[2-9]|[1-9]\d)$`)

// Of gives the treatment of a member of any of the owners: an entity, a route's collection, or the member above.
func (p *Personal) Of(name string, owners ...string) (treatment Treatment) {
	if !p.Active() || !p.couldMean(name) {
		return Keep
	}
	for _, spelling := range Spellings(name, owners...) {
		if r := p.rules[spelling]; r != nil {
			p.mu.Lock()
			r.met, treatment = true, max(treatment, r.treatment)
			p.mu.Unlock()
		}
	}
	return treatment
}

// couldMean spares nearly all names the work of being spelled with their owners.
func (p *Personal) couldMean(name string) bool {
	const remembered = 50_000
	p.mu.RLock()
	possible, asked := p.possible[name]
	p.mu.RUnlock()
	if asked {
		return possible
	}
	spellings := Spellings(name)
	for folded := range p.rules {
		possible = possible || slices.ContainsFunc(spellings, func(spelling string) bool { return strings.HasSuffix(folded, spelling) })
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.possible) < remembered && len(name) < 100 {
		p.possible[strings.Clone(name)] = possible
	}
	return possible
}

var (
	wholeNumber = regexp.MustCompile(`^(0|-?[1-9]\d*)$`)
	mailAddress = regexp.MustCompile(`^[^\s@]+@[^\s@]+\.[^\s@]+$`)
	// madeUp matches, at the start of a text, what already stands for something else.
	madeUp = regexp.MustCompile(`^(anon-[0-9a-f]{20}(@example\.invalid)?|` + schemas.SecretPrefix + `[0-9a-f]{32})`)
)

// Pseudonym gives what stands for a text, in any field. That of a whole number is a whole number, and that of an
// e-mail address an address, so that types and checks of form still hold.
func (p *Personal) Pseudonym(text string) string {
	if text = strings.TrimSpace(text); madeUp.FindString(text) == text {
		return text
	}
	if instant, ok := value.ParseTime(text); ok {
		text = instant.String()
	}
	p.key.used.Store(true)
	sum := p.key.sum("pseudonym", text)
	switch {
	case wholeNumber.MatchString(text): // below 2^53, which JavaScript's numbers hold
		n, _ := strconv.ParseUint(sum[:16], 16, 64)
		return strconv.FormatUint(1e15+n%8e15, 10)
	case mailAddress.MatchString(text):
		return "anon-" + sum[:20] + "@example.invalid"
	}
	return "anon-" + sum[:20]
}

// Seal gives the id of an event with personal data in it, from which nobody without the key can confirm a guess.
func (p *Personal) Seal(id schemas.EventID) (sealed schemas.EventID) {
	copy(sealed[:], p.key.mac("event", string(id[:])))
	return sealed
}

const (
	shortestKnown = 3
	longestKnown  = 255
	// fewestDigits is how long a number must be to be known by its value alone.
	fewestDigits = 9
)

func (p *Personal) hash(text string) uint64 {
	return binary.BigEndian.Uint64(p.key.mac("personal", text))&^0xff | uint64(len(text))
}

// recognisable leaves out what is as likely to be a count, an amount, a date or a flag elsewhere.
func recognisable(text string) bool {
	_, isNumber := value.Number(text)
	return len(text) >= shortestKnown && len(text) <= longestKnown && !isTime(text) && !blanks[strings.ToLower(text)] && madeUp.FindString(text) != text &&
		(!isNumber || len(text) >= fewestDigits && wholeNumber.MatchString(text))
}

// learn remembers a value, so that it is replaced wherever else it stands.
func (p *Personal) learn(text string) {
	if text = strings.TrimSpace(text); !recognisable(text) || p.knows(text) {
		return
	}
	p.mu.Lock()
	if len(p.known) < MaxPersonal {
		p.known[p.hash(text)], p.lengths[len(text)] = struct{}{}, true
	}
	p.mu.Unlock()
	p.key.changed()
}

func (p *Personal) knows(text string) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if len(text) > longestKnown || !p.lengths[len(text)] {
		return false
	}
	_, known := p.known[p.hash(text)]
	return known
}

// Known counts the values that are remembered. When it grows, what was read before may hold the new ones.
func (p *Personal) Known() int {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return len(p.known)
}
