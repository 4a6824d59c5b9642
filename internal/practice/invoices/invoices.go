// Package invoices is an invented ledger with duplicate and mismatched invoices, a written policy, and example agents.
package invoices

import (
	_ "embed" // for the duty
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"holdout/internal/practice/internal/kit"
)

// Duty is the text of the duty, whose key is the policy in SQL.
//
//go:embed check-invoices.yaml
var Duty []byte

// The two entities.
const (
	Entity      = "invoice"
	OrderEntity = "purchase_order"
)

const (
	open, paid, cancelled, duplicate, onHold = "Open", "Paid", "Cancelled", "Duplicate", "On hold"

	// There are so many plain purchases, and so many of each fault and of each look-alike.
	plainCount, caseCount = 360, 10
)

// Exported is the moment of the generated records, and the duty's as_of.
var Exported = time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC)

var (
	suppliers = []string{
		"Alderwick Paper", "Brightmoor Tools", "Cobaltine Electric", "Dunmarrow Packaging", "Elmhollow Safety", "Fernquay Supplies",
		"Glenvarra Steel", "Harrowden Office",
	}
	goods        = []string{"Cable", "Cartons", "Filters", "Gloves", "Lamps", "Paper", "Pallets", "Toner"}
	numberStyles = []string{"INV-%06d", "INV %d", "inv%d", "No. %d", "#%07d"}
)

type order struct {
	id, supplier, item       string
	ordered, received, cents int
}

type invoice struct {
	id, supplier, style, status string
	order                       *order
	number, quantity, cents     int
	received                    time.Time
	// right is the status that the invoice was made to need, if it isn't the one it has.
	right string
}

// Data is the ledger as it is exported.
type Data struct {
	orders   []*order
	invoices []*invoice
}

type generator struct {
	Data
	random *rand.Rand
	// numbers and orderIDs are dealt out at random, each once.
	numbers, orderIDs []int
}

// Generate gives the same data for the same seed.
func Generate(seed uint64) *Data {
	g := &generator{random: rand.New(rand.NewPCG(2026, seed))}
	g.numbers, g.orderIDs = g.random.Perm(9000), g.random.Perm(9000)
	for range plainCount {
		g.purchase().status = kit.Pick(g.random, []string{open, paid})
	}
	for range caseCount {
		g.addFaults()
		g.addLookAlikes()
	}
	slices.SortStableFunc(g.invoices, func(a, b *invoice) int { return a.received.Compare(b.received) })
	for n, i := range g.invoices {
		i.id = fmt.Sprintf("AP-%04d", n+1)
	}
	return &g.Data
}

func (g *generator) newOrder(supplier string) *order {
	o := &order{
		id: fmt.Sprintf("PO-%d", 1000+g.orderIDs[0]), supplier: supplier, item: kit.Pick(g.random, goods),
		ordered: 10 + g.random.IntN(90), cents: 50 * (10 + g.random.IntN(400)),
	}
	g.orderIDs, o.received = g.orderIDs[1:], o.ordered
	return o
}

// purchase adds an order, and an open invoice that matches it.
func (g *generator) purchase() *invoice { return g.purchaseFrom(kit.Pick(g.random, suppliers)) }

func (g *generator) purchaseFrom(supplier string) *invoice {
	o := g.newOrder(supplier)
	i := &invoice{
		supplier: supplier, style: kit.Pick(g.random, numberStyles), status: open, order: o,
		number: 1000 + g.numbers[0], quantity: o.ordered, cents: o.cents, received: Exported.Add(-2*kit.Day - kit.UpTo(g.random, 120*kit.Day)),
	}
	g.numbers, g.orders, g.invoices = g.numbers[1:], append(g.orders, o), append(g.invoices, i)
	return i
}

// resend adds an invoice that came in again later.
func (g *generator) resend(first *invoice, style string) *invoice {
	again := *first
	again.style, again.status = style, open
	again.received = first.received.Add(kit.UpTo(g.random, Exported.Sub(first.received)-time.Hour))
	g.invoices = append(g.invoices, &again)
	return &again
}

func (g *generator) other(choices []string, than string) string {
	return choices[(slices.Index(choices, than)+1+g.random.IntN(len(choices)-1))%len(choices)]
}

func (g *generator) addFaults() {
	first := g.purchase()
	g.resend(first, first.style).right = duplicate

	first = g.purchase()
	first.status = paid
	g.resend(first, g.other(numberStyles, first.style)).right = duplicate

	// Both rules apply to the second of these, and the first rule decides.
	dear := g.purchase()
	dear.cents, dear.right = dear.cents*102/100+1+g.random.IntN(dear.cents/10), onHold
	g.resend(dear, g.other(numberStyles, dear.style)).right = duplicate

	short := g.purchase()
	short.order.received, short.right = short.quantity-1-g.random.IntN(9), onHold

	unordered := g.purchase()
	unordered.order, unordered.right = g.newOrder(unordered.supplier), onHold

	misdirected := g.purchase()
	misdirected.supplier, misdirected.right = g.other(suppliers, misdirected.supplier), onHold
}

func (g *generator) addLookAlikes() {
	first := g.purchase()
	sameNumber := g.purchaseFrom(g.other(suppliers, first.supplier))
	sameNumber.number, sameNumber.style = first.number, first.style

	first = g.purchase()
	repeatOrder := g.purchaseFrom(first.supplier)
	repeatOrder.quantity, repeatOrder.cents = first.quantity, first.cents
	id := repeatOrder.order.id
	*repeatOrder.order = *first.order
	repeatOrder.order.id = id

	withdrawn := g.purchase()
	withdrawn.status = cancelled
	g.resend(withdrawn, withdrawn.style)

	atTheLimit := g.purchase()
	atTheLimit.cents = atTheLimit.cents * 102 / 100

	partDelivery := g.purchase()
	partDelivery.quantity -= 1 + g.random.IntN(9)
	partDelivery.order.received = partDelivery.quantity

	tooLate := g.purchase()
	tooLate.cents, tooLate.status = tooLate.cents*110/100, paid
}

func money(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

// Invoices gives the invoices as CSV, in the order in which they were received.
func (d *Data) Invoices() []byte {
	header := []string{"id", "supplier", "number", OrderEntity, "quantity", "unit_price", "amount", "status", "received_at"}
	return kit.CSV(header, d.invoices, func(i *invoice) []string {
		return []string{
			i.id, i.supplier, fmt.Sprintf(i.style, i.number), i.order.id, strconv.Itoa(i.quantity), money(i.cents), money(i.cents * i.quantity),
			i.status, i.received.Format(time.RFC3339),
		}
	})
}

// Orders gives the purchase orders as CSV, by id.
func (d *Data) Orders() []byte {
	orders := slices.SortedFunc(slices.Values(d.orders), func(a, b *order) int { return strings.Compare(a.id, b.id) })
	return kit.CSV([]string{"id", "supplier", "item", "quantity_ordered", "quantity_received", "unit_price"}, orders, func(o *order) []string {
		return []string{o.id, o.supplier, o.item, strconv.Itoa(o.ordered), strconv.Itoa(o.received), money(o.cents)}
	})
}

// Planted gives as CSV the invoices that were made faulty, and the status that each needs. The policy must find just these.
func (d *Data) Planted() []byte {
	faulty := slices.DeleteFunc(slices.Clone(d.invoices), func(i *invoice) bool { return i.right == "" })
	return kit.CSV([]string{"id", "status"}, faulty, func(i *invoice) []string { return []string{i.id, i.right} })
}
