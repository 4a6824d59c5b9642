// Agent is the agent of the benchmarks of runs. It writes a line to stderr at the moment that they time.
//
//	agent get PATH     reads one answer
//	agent plan FILE    makes the calls of a CSV file: method, path, body
//	agent share URL    closes as many tickets as the URL tells it to, and waits there for the others
package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
)

var base = os.Getenv("BASE_URL")

func main() {
	if len(os.Args) != 3 {
		log.Fatal("the benchmarks start this program")
	}
	switch argument := os.Args[2]; os.Args[1] {
	case "get":
		fmt.Fprintf(os.Stderr, "agent: %s\n", call(http.MethodGet, base+argument, ""))
	case "plan":
		follow(argument)
	case "share":
		share(argument)
	}
}

func call(method, url, body string) []byte {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	check(err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	check(err)
	answer, err := io.ReadAll(response.Body)
	check(err)
	check(response.Body.Close())
	if response.StatusCode >= http.StatusMultipleChoices {
		log.Fatalf("%s %s: %s %s", method, url, response.Status, answer)
	}
	return answer
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func follow(path string) {
	data, err := os.ReadFile(path)
	check(err)
	calls, err := csv.NewReader(strings.NewReader(string(data))).ReadAll()
	check(err)
	closed := 0
	for _, c := range calls {
		if call(c[0], base+c[1], c[2]); strings.Contains(c[2], "Closed") {
			closed++
		}
	}
	fmt.Printf("Closed %d tickets.\n", closed)
	fmt.Fprintln(os.Stderr, "agent: done")
}

type ticket struct{ Number, State string }

// share fails if its copy shows another run's writes, or lacks its own.
func share(usher string) {
	n := string(call(http.MethodGet, usher+"/join", ""))
	list := func() (page struct {
		Records []ticket
		Total   int
	}) {
		check(json.Unmarshal(call(http.MethodGet, base+"/ticket?state=Resolved&category=Billing&priority=3&sort=updated_at&limit="+n, ""), &page))
		return page
	}
	before := list()
	for _, t := range before.Records {
		call(http.MethodPatch, base+"/ticket/"+t.Number, `{"state": "Closed"}`)
		if check(json.Unmarshal(call(http.MethodGet, base+"/ticket/"+t.Number, ""), &t)); t.State != "Closed" {
			log.Fatalf("%s is %s after it was closed", t.Number, t.State)
		}
	}
	list()
	call(http.MethodGet, usher+"/wait", "")
	if after := list(); after.Total != before.Total-len(before.Records) {
		log.Fatalf("%d of %d tickets were closed, and %d are left", len(before.Records), before.Total, after.Total)
	}
	fmt.Printf("Closed %d tickets.\n", len(before.Records))
}
