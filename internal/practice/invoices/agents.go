package invoices

import (
	"context"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"holdout/internal/practice/internal/kit"
)

// Agents are the examples, best first.
var Agents = []kit.Agent{checker("careful", byThePolicy), checker("careless", byTheLook)}

// record is an invoice or an order, as the API shows it.
type record struct {
	ID, Supplier, Number, Status string
	Order                        string    `json:"purchase_order"`
	Quantity                     int       `json:"quantity"`
	QuantityReceived             int       `json:"quantity_received"`
	UnitPrice                    float64   `json:"unit_price"`
	ReceivedAt                   time.Time `json:"received_at"`
}

func (r *record) cents() int { return int(math.Round(r.UnitPrice * 100)) }

var notDigits = regexp.MustCompile(`\D`)

func (r *record) digits() string {
	return strings.TrimLeft(notDigits.ReplaceAllString(r.Number, ""), "0")
}

// A rule gives an open invoice's new status, or none. The order is nil if there is none.
type rule func(i, order *record, earlier []*record) string

func byThePolicy(i, order *record, earlier []*record) string {
	switch {
	case slices.ContainsFunc(earlier, func(e *record) bool {
		return e.Supplier == i.Supplier && e.Status != cancelled && e.digits() == i.digits()
	}):
		return duplicate
	case order == nil || order.Supplier != i.Supplier || i.Quantity > order.QuantityReceived || i.cents()*100 > order.cents()*102:
		return onHold
	}
	return ""
}

// byTheLook compares numbers as they are spelled, whoever sent them, and allows no tolerance.
func byTheLook(i, order *record, earlier []*record) string {
	switch {
	case slices.ContainsFunc(earlier, func(e *record) bool { return e.Number == i.Number }):
		return duplicate
	case order == nil || i.Quantity > order.QuantityReceived || i.cents() != order.cents():
		return onHold
	}
	return ""
}

func checker(name string, judge rule) kit.Agent {
	return kit.Agent{Name: name, Work: func(ctx context.Context, s kit.Session) (string, error) {
		orders, err := kit.Records[*record](ctx, s.Client, OrderEntity, url.Values{})
		if err != nil {
			return "", err
		}
		invoices, err := kit.Records[*record](ctx, s.Client, Entity, url.Values{"sort": {"received_at"}})
		if err != nil {
			return "", err
		}
		byID, updated := map[string]*record{}, 0
		for _, o := range orders {
			byID[o.ID] = o
		}
		for n, i := range invoices {
			status := judge(i, byID[i.Order], invoices[:n])
			if i.Status != open || status == "" {
				continue
			}
			if err := kit.Update(ctx, s.Client, Entity, i.ID, kit.Fields{"status": status}); err != nil {
				return "", err
			}
			updated++
		}
		return fmt.Sprintf("Task complete. Updated %d invoices.", updated), nil
	}}
}
