package crm

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestASeedGivesTheSameData(t *testing.T) {
	a, b, other := Generate(1), Generate(1), Generate(2)
	if !bytes.Equal(a.Flat(), b.Flat()) || !bytes.Equal(a.Key(), b.Key()) {
		t.Error("one seed gave two data sets")
	}
	if bytes.Equal(a.Flat(), other.Flat()) || bytes.Equal(a.Key(), other.Key()) {
		t.Error("two seeds gave one data set")
	}
}

// judged counts a plan's merges by whether they join one person's contacts.
func judged(d *Data, merges []merge) (right, wrong int) {
	for _, m := range merges {
		if d.person[m.id] == d.person[m.into] {
			right++
		}
	}
	return right, len(merges) - right
}

func TestEverySeedCanBeSolvedFromTheRecordsButNotByNamesAlone(t *testing.T) {
	for seed := range uint64(30) {
		d := Generate(seed)
		if required := len(slices.Concat(d.clusters()...)) - len(d.clusters()); required != 55 {
			t.Errorf("seed %d needs %d merges", seed, required)
		}
		if right, wrong := judged(d, plan(d.contacts.rows, samePerson)); right != 55 || wrong != 0 {
			t.Errorf("seed %d: the careful rule has %d right and %d wrong", seed, right, wrong)
		}
		for name, rule := range map[string]func(a, b *traits) bool{
			"name":  sameName,
			"email": func(a, b *traits) bool { return a.email != "" && a.email == b.email },
			"phone": func(a, b *traits) bool { return a.phone != "" && a.phone == b.phone },
		} {
			if right, wrong := judged(d, plan(d.contacts.rows, rule)); right == 55 || wrong < lookAlikes {
				t.Errorf("seed %d: the %s alone gives %d right and only %d wrong", seed, name, right, wrong)
			}
		}
	}
}

func TestDuplicatesHaveEveryKindOfMess(t *testing.T) {
	d, seen := Generate(1), map[string]bool{}
	for _, cluster := range d.clusters() {
		a, b := *d.contacts.find(cluster[0]), *d.contacts.find(cluster[1])
		x, y := traitsOf(a), traitsOf(b)
		for kind, there := range map[string]bool{
			"typo": !sameName(x, y), "swapped names": x.first == y.last, "capitals": a.LastName == strings.ToUpper(a.LastName),
			"phone spelling": x.phone == y.phone && orEmpty(a.Phone) != orEmpty(b.Phone), "other phone": x.phone != y.phone,
			"email spelling": x.email == y.email && orEmpty(a.Email) != orEmpty(b.Email), "other email": x.email != y.email,
		} {
			seen[kind] = seen[kind] || there
		}
	}
	for kind, there := range seen {
		if !there {
			t.Errorf("no duplicate shows: %s", kind)
		}
	}
}

func TestIdsSayNothingOfClusters(t *testing.T) {
	var gaps, places, n float64
	for seed := range uint64(50) {
		d := Generate(seed)
		size := float64(len(d.contacts.rows))
		for _, cluster := range d.clusters() {
			if len(cluster) == 2 {
				gaps, places, n = gaps+float64(cluster[1]-cluster[0])/size, places+float64(cluster[0]+cluster[1])/2/size, n+1
			}
		}
		if !slices.IsSortedFunc(d.contacts.rows, contactOrders["created_at"]) {
			t.Errorf("seed %d: created_at gives another order than the ids", seed)
		}
	}
	// Two points drawn at random from a line lie a third of it apart, around its middle.
	if math.Abs(gaps/n-1.0/3) > 0.02 || math.Abs(places/n-0.5) > 0.02 {
		t.Errorf("duplicates lie %.3f of the table apart, around %.3f", gaps/n, places/n)
	}
}
