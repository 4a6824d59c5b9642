package pages

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"holdout/score"
)

// browser is a tab of headless Chromium.
type browser struct {
	*testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) context.Context {
	t.Helper()
	for _, name := range []string{os.Getenv("HOLDOUT_TEST_BROWSER"), "chromium", "chromium-browser", "google-chrome"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute),
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
		ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
		ctx, free := chromedp.NewExecAllocator(ctx, options...)
		ctx, quit := chromedp.NewContext(ctx)
		t.Cleanup(func() { quit(); free(); stop() })
		return ctx
	}
	t.Skip("needs Chromium on PATH, or its path in HOLDOUT_TEST_BROWSER")
	return nil
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	check(b.T, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b browser, format string, args ...any) T {
	b.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	check(b.T, err)
	return result
}

// shown is a script's list of the elements in view that a selector finds.
func shown(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility())", selector)
}

func (b browser) texts(selector string) []string {
	b.Helper()
	return evaluate[[]string](b, "%s.map(e => e.innerText)", shown(selector))
}

// waitFor waits until an element in view has a text. A page that is being replaced fails the script, so that is no fault.
func (b browser) waitFor(selector, text string) {
	b.Helper()
	script := fmt.Sprintf("document.readyState === 'complete' && %s.some(e => e.innerText.includes(%q))", shown(selector), text)
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		if found, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](script)); found {
			return
		}
	}
	b.Fatalf("no %s says %q, only %.300q", selector, text, b.texts(selector))
}

func (b browser) click(selector, text string) {
	b.Helper()
	b.waitFor(selector, text)
	evaluate[bool](b, "%s.find(e => e.innerText.includes(%q)).click(), true", shown(selector), text)
}

// screenshot saves the page if HOLDOUT_TEST_SCREENSHOTS names a folder.
func (b browser) screenshot(name string) {
	if dir := os.Getenv("HOLDOUT_TEST_SCREENSHOTS"); dir != "" {
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		check(b.T, err, os.WriteFile(filepath.Join(dir, name+".png"), image, 0o600))
	}
}

func writeReport(t *testing.T, w *score.Warehouse) (url string, size int64) {
	t.Helper()
	reader, err := w.Reader(t.Context())
	check(t, err)
	defer reader.Close()
	file, err := os.Create(filepath.Join(t.TempDir(), "report.html"))
	check(t, err)
	_, err = Write(t.Context(), file, reader, firstNight.AddDate(0, 0, 3), FileOptions{Pages: 60})
	info, statErr := file.Stat()
	check(t, err, statErr, file.Close())
	return "file://" + file.Name(), info.Size()
}

func TestInABrowser(t *testing.T) {
	t.Parallel()
	ctx, w := startBrowser(t), troubledWarehouse(t)
	report, _ := writeReport(t, w)
	server := httptest.NewServer(Handler(w.Reader))
	defer server.Close()
	requests, console := chromedp.Events(ctx, network.RequestWillBeSent), chromedp.Console(ctx)

	t.Run("the file names the broken records", func(t *testing.T) { browser{t, ctx}.findBrokenRecords(report) })
	t.Run("the server does too, and compares any two runs", func(t *testing.T) {
		b := browser{t, ctx}
		b.findBrokenRecords(server.URL)
		b.do(chromedp.Navigate(server.URL + dutyRoute("close").url()))
		evaluate[int](b, "document.forms[0].a.selectedIndex = 2, document.forms[0].b.selectedIndex = 1")
		b.click("form button", "Compare")
		b.waitFor("h1", "close still scores 70, but other records are wrong")
	})
	t.Run("every page fits and keeps markup as text", func(t *testing.T) { browser{t, ctx}.visitEveryPage(report) })
	t.Run("a run with 50,000 items", func(t *testing.T) { browser{t, ctx}.searchLargeRun() })

	b := browser{t, ctx}
	evaluate[bool](b, "console.log('end'), true")
	for message, err := range console {
		if check(t, err); message.Text == "end" {
			break
		}
		t.Errorf("the console says: %s", message.Text)
	}
	b.do(chromedp.Navigate(server.URL + "/nights"))
	for sent, err := range requests {
		if check(t, err); sent.Request.URL == server.URL+"/nights" {
			break
		}
		if sent.Type != network.ResourceTypeDocument && !strings.HasPrefix(sent.Request.URL, "data:") {
			t.Errorf("a page fetched %s", sent.Request.URL)
		}
	}
}

func (b browser) findBrokenRecords(url string) {
	b.do(chromedp.Navigate(url))
	b.waitFor("h1", "2 of 2 duties need attention")
	b.click(".notice:has(strong):nth-of-type(3) a", "See the records")
	b.waitFor("h1", "close still scores 70, but other records are wrong")
	b.waitFor("[data-name=broke] [role=status]", "1–50 of 60")
	got := b.texts("[data-name=broke] td:first-child")
	b.click("[data-name=broke] button", "Next")
	got = append(got, b.texts("[data-name=broke] td:first-child")...)
	var want []string
	for n := 141; n <= 200; n++ {
		want = append(want, "ticket "+strconv.Itoa(n))
	}
	if !slices.Equal(got, want) {
		b.Errorf("the page names %q", got)
	}
}

func (b browser) visitEveryPage(url string) {
	b.do(chromedp.Navigate(url))
	ids, withMarkup := evaluate[[]string](b, "[...document.querySelectorAll('.page')].map(p => p.id)"), 0
	evaluate[bool](b, "document.querySelectorAll('details').forEach(d => d.open = true), true")
	for _, width := range []int64{1280, 360} {
		b.do(chromedp.EmulateViewport(width, 800))
		for _, id := range ids {
			evaluate[string](b, "location.hash = %q", id)
			b.waitFor(fmt.Sprintf(".page[id=%q]:not(:has(.table > script))", id), "Holdout")
			b.screenshot(fmt.Sprint(id, "-", width))
			evaluate[bool](b, "%s.forEach(next => next.click()), true", shown(".tools button:last-child"))
			if n := len(b.texts(".page")); n != 1 {
				b.Errorf("%s shows %d pages", id, n)
			}
			if wide := evaluate[int](b, "[document.documentElement, ...%s].filter(e => e.scrollWidth > e.clientWidth).length", shown(".scroll")); wide > 0 {
				b.Errorf("%s scrolls sideways at %d pixels", id, width)
			}
			if strings.Contains(b.texts("main")[0], strings.TrimSuffix(markup, "\u202e")+`\u202e`) {
				withMarkup++
			}
		}
	}
	if withMarkup < 16 || evaluate[bool](b, "'ran' in window || !!document.querySelector('img') || document.querySelectorAll('script:not([type])').length !== 1") {
		b.Errorf("markup was not kept as text, which %d pages show", withMarkup)
	}
	if dead := evaluate[[]string](b, "[...document.querySelectorAll('a')].map(a => a.getAttribute('href')).filter(to => !document.getElementById(to.slice(1)))"); len(dead) > 0 {
		b.Errorf("links lead nowhere: %q", dead)
	}
}

func (b browser) searchLargeRun() {
	w, run := score.OpenWarehouse(b.TempDir()), newRun("large", 0, 50_000, func(n int) bool { return n%1000 == 0 })
	run.Journal = run.Journal[:1000]
	check(b.T, w.AddRun(b.Context(), run))
	start := time.Now()
	url, size := writeReport(b.T, w)
	written := time.Now()
	b.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(url+"#"+runRoute(run.ID).anchor()))
	b.waitFor("[data-name=records] [role=status]", "1–15 of 50,000")
	opened := time.Now()
	b.do(chromedp.SendKeys(chromedp.CSS("[data-name=records] input"), "49999"))
	b.waitFor("[data-name=records] [role=status]", "1–1 of 1")
	b.Logf("%.1f MB, written in %v, opened in %v, searched in %v", float64(size)/1e6, written.Sub(start), opened.Sub(written), time.Since(opened))
	if row := b.texts("[data-name=records] td"); !slices.Equal(row, []string{"ticket 49999", "Fixed", "state: Open", "state: Closed", "state: Closed"}) {
		b.Errorf("the search found %q", row)
	}
	evaluate[bool](b, `{ const [search, only] = document.querySelector("[data-name=records] .tools").children; search.value = ""; only.value = "Missed"; only.dispatchEvent(new Event("change")) }`)
	b.waitFor("[data-name=records] [role=status]", "1–15 of 50")
	if elements := evaluate[int](b, "document.querySelectorAll('*').length"); elements > 2000 || size > 15e6 {
		b.Errorf("the page has %d elements, and the file %d bytes", elements, size)
	}
}
