package twin

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// execution is one call on its way through the copy.
type execution struct {
	*Program
	tx     transaction
	world  lang.World
	scope  *lang.Scope
	now    value.V
	actor  value.V
	result Result

	// learning goes on past what would stop a caller, since the real system accepted the call.
	learning bool
	// realKeys has the keys that the real system gave the records that steps create, by the steps' names.
	realKeys map[string]value.V
	// partialRow means that a member that is missing says nothing of its field.
	partialRow bool
	// fault is a reason to stop that came up where none could be given back.
	fault *stop
	// nested counts the records shown deep inside others.
	nested int
}

// stop ends a call with one of the engine's own answers.
type stop struct {
	status    int
	message   string
	uncovered bool
}

func uncovered(format string, args ...any) *stop {
	return &stop{http.StatusNotImplemented, fmt.Sprintf(format, args...), true}
}

func invalid(format string, args ...any) *stop {
	return &stop{status: http.StatusUnprocessableEntity, message: fmt.Sprintf(format, args...)}
}

// standardActor is who a history's actor column names for writes through the API.
const standardActor = "agent"

func (c *Copy) begin(now value.V) *execution { return c.start(&execution{}, nil, now) }

// again is begin for a call that leaves no scope in use when it ends. It takes the memory of the last such call.
func (c *Copy) again(now value.V) *execution {
	c.room.Empty()
	return c.start(&c.last, &c.room, now)
}

func (c *Copy) start(x *execution, room *lang.Room, now value.V) *execution {
	*x = execution{Program: c.program, tx: transaction{overlay: c.state, touched: x.tx.touched}, now: now, actor: value.Text(standardActor)}
	x.world = lang.World{Schema: c.program.schema, State: c.state, Before: &x.tx, Random: c.random, Room: room}
	x.scope = lang.NewScope(&x.world).With("now", lang.Plain(now))
	return x
}

// clock keeps writes apart by a microsecond where the clock stands still, since real systems sort by a
// finer time than they show.
func (c *Copy) clock(r *schemas.Request, now time.Time) value.V {
	micros := now.UnixMicro()
	if r.Method != http.MethodGet && c.program.recorded() {
		if behind := c.lastWrite - micros; behind >= 0 && behind < time.Second.Microseconds() {
			micros = c.lastWrite + 1
		}
		c.lastWrite = micros
	}
	return value.Micros(micros)
}

func (x *execution) finish(s *stop) Result {
	if s != nil {
		x.tx.rollBack()
		x.result.Response = schemas.Response{
			Status:  s.status,
			Headers: schemas.Headers{{Name: "Content-Type", Value: jsonType}},
			Body:    value.Object([]string{"error"}, []value.V{value.Text(s.message)}),
		}
		if s.uncovered {
			x.result.Uncovered = s.message
		}
	}
	x.result.Changes = x.commit()
	return x.result
}

// Do answers a request at a moment of the copy's clock.
func (c *Copy) Do(r *schemas.Request, now time.Time) Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answer(r, now, true)
}

// Try answers as Do would on a new copy of the present state with this seed, and changes nothing.
func (c *Copy) Try(r *schemas.Request, now time.Time, seed uint64) Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	trial := &Copy{program: c.program, state: c.state, random: rand.New(rand.NewPCG(seed, 0))}
	return trial.answer(r, now, false)
}

func (c *Copy) answer(r *schemas.Request, now time.Time, keep bool) Result {
	x := c.again(c.clock(r, now))
	defer x.tx.rollBack() // does nothing after finish, and keeps a panic from leaving half a write
	op := x.enter(r)
	if op == nil {
		return x.finish(x.noRoute(r))
	}
	stop := x.fault
	if stop == nil {
		stop = x.run(op)
	}
	if !keep {
		x.tx.rollBack()
	}
	result := x.finish(cmp.Or(stop, x.fault))
	x.rehost(&result.Response, r.Origin)
	return result
}

// enter finds the request's operation and names its parts.
func (x *execution) enter(r *schemas.Request) *operation {
	caller := x.caller(r)
	if caller != nil {
		x.result.Caller = caller.Name
	}
	op, path := x.match(r)
	if op == nil {
		return nil
	}
	x.result.Route = op.Route
	x.scope = CallScope(x.scope, x.model, x.asRecorded(r), op.Route, path, caller)
	x.bind(op)
	if op.Forward != nil {
		return x.forward(op)
	}
	return op
}

func (x *execution) bind(op *operation) {
	for _, let := range op.Let {
		v := x.eval(let.Value, x.scope)
		v.Rec = nil // steps replace records
		x.scope = x.scope.With(let.Name, v)
	}
}

func (p *Program) caller(r *schemas.Request) *schemas.Caller {
	for _, credential := range r.Credentials {
		if caller := p.callers[credential]; caller != nil {
			return caller
		}
	}
	return nil
}

// CallScope adds to a scope the variables that describe a request.
func CallScope(s *lang.Scope, model *schemas.Model, r *schemas.Request, route string, path value.V, caller *schemas.Caller) *lang.Scope {
	record, identity := lang.Plain(value.Null()), value.Null()
	if caller != nil {
		identity = value.Text(caller.Name)
		if e := s.Schema.Entity(model.CallerEntity); e != nil && !caller.Key.IsNil() {
			record = lang.Val{V: caller.Key, To: e.Self}
		}
	}
	return s.With("route", lang.Plain(value.Text(route))).With("url", lang.Plain(value.Text(r.Origin+r.Path))).
		With("identity", lang.Plain(identity)).With("caller", record).With("path", lang.Plain(path)).
		With("query", lang.Plain(QueryObject(r.Query))).With("body", lang.Plain(r.Body))
}

// QueryObject gives a query as an object of texts; a parameter that is repeated holds a list.
func QueryObject(query []schemas.Pair) value.V {
	var (
		names  []string
		values [][]value.V
	)
	places := map[string]int{}
	for _, pair := range query {
		at, seen := places[pair.Name]
		if !seen {
			at, places[pair.Name] = len(names), len(names)
			names, values = append(names, pair.Name), append(values, nil)
		}
		values[at] = append(values[at], value.Text(pair.Value))
	}
	items := make([]value.V, len(names))
	for i, all := range values {
		if items[i] = all[0]; len(all) > 1 {
			items[i] = value.List(all...)
		}
	}
	return value.Object(names, items)
}

func (x *execution) noRoute(r *schemas.Request) *stop {
	if x.recorded() {
		return uncovered("no operation is known for %s %s", r.Method, r.Path)
	}
	segments := Segments(r.Path)
	if slices.ContainsFunc(x.operations, func(op *operation) bool { _, ok := op.route.Match(segments); return ok }) {
		return &stop{status: http.StatusMethodNotAllowed, message: r.Method + " is not allowed on " + r.Path}
	}
	return &stop{status: http.StatusNotFound, message: "there is no " + r.Path + "; /openapi.json lists what there is"}
}

func (x *execution) run(op *operation) *stop {
	if s := x.checkRequest(op); s != nil {
		return s
	}
	for _, refusal := range op.Refuse {
		if !x.holds(refusal.When, x.scope) {
			continue
		}
		if refusal.Answer == nil {
			return uncovered("%s", refusal.Uncovered)
		}
		if s := x.unknownRecord(op, refusal.Answer.Status); s != nil {
			return s
		}
		x.answer(refusal.Answer)
		return nil
	}
	for i := range op.Do {
		if s := x.step(&op.Do[i]); s != nil {
			return s
		}
	}
	if op.List != nil {
		if s := x.list(op.List); s != nil {
			return s
		}
	}
	x.answer(&op.Answer)
	return nil
}

// unknownRecord keeps the copy from denying a record that it may merely never have seen.
func (x *execution) unknownRecord(op *operation, status int) *stop {
	if status == http.StatusUnauthorized || x.scope.Var("identity").IsNil() && len(x.callers) > 0 {
		return nil
	}
	for _, let := range op.Let {
		v := x.scope.Var(let.Name)
		if v.To == nil || !v.To.Entity.Partial || !v.IsNil() {
			continue
		}
		deleted := false
		for param, entity := range op.keyed {
			deleted = deleted || entity == v.To.Entity.Name && x.tx.wasDeleted(v.To.Entity, x.scope.Var("path").Get(param))
		}
		for member, entity := range op.sent {
			deleted = deleted || entity == v.To.Entity.Name && x.tx.wasDeleted(v.To.Entity, x.scope.Var("body").Get(member))
		}
		if !deleted {
			return uncovered("the record of %s was never seen, and no export says whether it exists", v.To.Entity.Name)
		}
	}
	return nil
}
