package twin_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"holdout/internal/modelfile"
	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
)

const wishModel = `
learned: {through: {time: 0, rank: 0, source: 0, position: 0}, sources: 0, events: 0, held_out: 0}
origins: [https://desk.example]
callers: [{name: ann, credentials: [redacted-ann]}]
entities:
  - name: ticket
    key: [id]
    fields:
      - {name: id, type: integer}
      - {name: title, type: text}
      - {name: extra.2, type: text}
      - {name: state, type: text}
      - {name: author, type: text}
  - name: entry
    key: [id]
    bookkeeping: true
    fields:
      - {name: id, type: integer}
      - {name: ticket, type: integer, ref: ticket}
      - {name: notes, type: text}
      - {name: new_title, type: text}
operations:
  - route: PUT /tickets/{n}.json
    body: [{name: ticket}, {name: ticket.title}, {name: ticket.notes}, {name: ticket.extra}]
    let: {ticket: 'get("ticket", path.n)'}
    do:
      - update: ticket
        set:
          title: body.ticket.title
          extra.2: slot(body.ticket.extra, "id", 2).value
      - create: entry
        set:
          id: next("entry", "id")
          ticket: ticket
          notes: body.ticket.notes
          new_title: body.ticket.title
    answer: {status: 204}
  - route: POST /tickets/{n}/close
    let: {ticket: 'get("ticket", path.n)'}
    do: [{update: ticket, set: {state: '"closed"'}}]
    answer: {status: 204}
  - route: DELETE /tickets/{n}.json
    let: {ticket: 'get("ticket", path.n)'}
    refuse: [{when: 'identity == "ann"', answer: {status: 403}}]
    do: [{delete: ticket}]
    answer: {status: 204}
`

func TestWishesRunOperationsBackwards(t *testing.T) {
	file, err := modelfile.Parse("model.yaml", []byte(wishModel))
	if err != nil {
		t.Fatal(err)
	}
	model, err := file.Model()
	if err != nil {
		t.Fatal(err)
	}
	program, err := twin.Compile(model)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(program.Authored()); got != "map[entry:[notes]]" {
		t.Errorf("the caller's own text is in %s", got)
	}
	one := value.Int(1)
	wish := func(demand schemas.Demand, entity string, key value.V, fields string) twin.Wish {
		parsed, _ := value.ParseJSON([]byte(fields))
		return twin.Wish{Demand: demand, Entity: entity, Key: key, Fields: parsed}
	}
	for _, c := range []struct {
		wish twin.Wish
		want string
	}{
		{wish(schemas.DemandChange, "ticket", one, `{"title":"a","extra.2":"b"}`), `PUT /tickets/{n}.json {"id":1,"title":"a","extra.2":"b"}`},
		{wish(schemas.DemandCreate, "entry", value.Absent(), `{"ticket":1,"notes":"hi"}`), `PUT /tickets/{n}.json {"id":1,"ticket":1,"notes":"hi"`},
		{wish(schemas.DemandChange, "ticket", one, `{"state":"closed"}`), `no call for it could be worked out from the model {"id":1,"state":"closed"}`},
		{wish(schemas.DemandChange, "ticket", one, `{"author":"bo"}`), "set author of ticket"},
		{wish(schemas.DemandMerge, "ticket", one, ""), "merge a record of ticket"},
		{wish(schemas.DemandDelete, "ticket", one, ""), "DELETE /tickets/{n}.json answers 403"},
	} {
		fresh := program.NewCopy(nil, 1)
		fresh.Put("ticket", one, value.Object(nil, nil))
		g := twin.NewPerformer(fresh, &model.Callers[0], time.Unix(0, 0)).Grant(c.wish)
		got := strings.Join(g.Impossible, "") + g.Refused + g.Forced
		for _, result := range g.Results {
			if len(result.Changes) > 0 {
				got += result.Route + " " + result.Changes[0].After.String()
			}
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%v gave %s, want %s", c.wish, got, c.want)
		}
	}
}
