package front

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"holdout/internal/modelfile"
	"holdout/internal/secret"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/internal/workspace"
	"holdout/schemas"
	"holdout/schemas/value"
)

var moment = time.Date(2024, 4, 15, 0, 0, 0, 0, time.UTC)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type served struct {
	*Front
	url, control string
}

// serve serves a model whose first entity has these records.
func serve(t testing.TB, model *schemas.Model, options Options, records ...string) *served {
	t.Helper()
	builder := table.NewBuilder(model.Entities[0].Name, model.Entities[0].Key)
	for _, text := range records {
		record := must(value.ParseJSON([]byte(text)))
		builder.Add(table.Version{Key: record.Get("id"), Fields: record})
	}
	program := must(twin.Compile(model))
	engine := program.NewCopy(program.Base([]*table.Table{builder.Finish()}, schemas.Through(moment)), 1)
	s := &served{Front: New(model, engine, must(secret.Load(must(workspace.Open(t.TempDir())))), moment, options)}
	server := must(Listen(":0", s))
	control := must(Listen("0", s.Control(server.URL)))
	t.Cleanup(server.Close)
	t.Cleanup(control.Close)
	s.url, s.control = server.URL, control.URL
	return s
}

func standard(t testing.TB) *served {
	t.Helper()
	model := &schemas.Model{Entities: []schemas.Entity{
		{Name: "ticket", Key: []string{"id"}, Time: "updated", Fields: []schemas.Field{
			{Name: "id", Type: schemas.TypeInteger}, {Name: "state", Type: schemas.TypeText},
			{Name: "cost", Type: schemas.TypeDecimal}, {Name: "updated", Type: schemas.TypeTime}, {Name: "sort", Type: schemas.TypeJSON},
		}},
		{Name: "order line", Key: []string{"order", "n"}, Fields: []schemas.Field{{Name: "order", Type: schemas.TypeText}, {Name: "n", Type: schemas.TypeInteger}}},
	}}
	for i := range model.Entities {
		model.Operations = append(model.Operations, twin.StandardOperations(&model.Entities[i])...)
	}
	return serve(t, model, Options{}, `{"id":1,"state":"New","cost":1.50}`, `{"id":2,"state":null}`)
}

func recordedModel() *schemas.Model {
	return must(must(modelfile.Parse("recorded.yaml", must(os.ReadFile("testdata/recorded.yaml")))).Model())
}

func recorded(t *testing.T) *served {
	t.Helper()
	return serve(t, recordedModel(), Options{}, `{"id":1,"name":"Ann"}`, `{"id":2,"name":"Bo"}`)
}

type reply struct {
	status int
	header http.Header
	body   string
}

// ask takes headers as names and values in turn.
func ask(t *testing.T, method, url, body string, headers ...string) reply {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return reply{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

func (r reply) want(t *testing.T, status int, part string) reply {
	t.Helper()
	if r.status != status || !strings.Contains(r.body, part) {
		t.Errorf("got %d %.300s; want %d with %s", r.status, r.body, status, part)
	}
	return r
}
