package main

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// registry is a site that counts who was added. It lacks its form for "early", and refuses "late", until it is mended.
// Adding "stuck" gets no answer. The pages of "left" and "right" wait for each other, so they must run side by side.
type registry struct {
	*httptest.Server
	stuck, meeting chan bool

	mu     sync.Mutex
	added  []string
	mended bool
}

const registryFlow = `const page = await qz.openTab(args.site + "/form?name=" + args.name);
	await qz.step("Look", async () => {
		if (!(await page.find({name: "Add"})).length) throw new Error("no form for " + args.name + " " + args.pin);
	});
	await qz.step("Add", async () => {
		await page.locator({name: "PIN"}).fill(args.pin);
		await page.locator({name: "Add"}).click();
	});
	qz.check("It is added", (await page.read()).text.includes("Added"));
	return "=" + args.name`

func newRegistry(t *testing.T) *registry {
	r := &registry{stuck: make(chan bool, 1), meeting: make(chan bool)}
	r.Server = httptest.NewServer(r)
	t.Cleanup(func() {
		r.CloseClientConnections()
		r.Close()
	})
	return r
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	_ = request.ParseForm()
	name, isPost := request.FormValue("name"), request.Method == http.MethodPost
	r.mu.Lock()
	if isPost {
		r.added = append(r.added, name)
	}
	mended := r.mended
	r.mu.Unlock()
	w.Header().Set("Content-Type", "text/html")
	switch {
	case isPost && name == "stuck":
		r.stuck <- true
		<-request.Context().Done()
	case isPost && (name != "late" || mended):
		_, _ = io.WriteString(w, "<p>Added")
	case isPost || (name == "early" && !mended):
		_, _ = io.WriteString(w, "<p>Closed today")
	default:
		if name == "left" || name == "right" {
			select {
			case r.meeting <- true:
			case <-r.meeting:
			case <-request.Context().Done():
			}
		}
		_, _ = io.WriteString(w, `<form method=post><input type=password aria-label=PIN name=pin><button>Add</button>`)
	}
}

// saw fails the test unless exactly these were added since the last call, in any order.
func (r *registry) saw(t *testing.T, want ...string) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Sort(r.added); !slices.Equal(r.added, want) {
		t.Fatalf("the site added %q, want %q", r.added, want)
	}
	r.added = nil
}

// writeRegistrySkill makes the workspace Skill "register", which has a key as well as a password input.
func (c *computer) writeRegistrySkill() {
	c.writeSkill(".qz/skills/register", "", registryFlow)
	c.write(".qz/skills/register/qz.yaml", `intake:
  - {id: site, type: url, required: true}
  - {id: name, required: true}
  - {id: pin, type: password, required: true}
capabilities: {secrets: [KEY], browser: {sites: [site], secrets: [KEY]}}`)
}

// lacksEverywhere fails the test if a text is in any file below the folders.
func lacksEverywhere(t *testing.T, text string, folders ...string) {
	t.Helper()
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if content, _ := os.ReadFile(path); strings.Contains(string(content), text) {
				t.Errorf("%s holds %q", path, text)
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
	}
}

func TestABatchRepeatsNoRowThatMayHaveBeenDone(t *testing.T) {
	t.Parallel()
	c, site := newComputer(t, "KEY=a-key-for-all-rows"), newRegistry(t)
	c.writeRegistrySkill()
	each := func(rows, flags string) []string {
		c.write("rows.csv", "Name,PIN\n"+strings.Join(strings.Fields(rows), ",pin-7391\n")+",pin-7391\n")
		return strings.Fields(fmt.Sprintf("run register -y --allow-loopback --intake site=%s --each rows.csv --out out %s",
			site.URL, flags))
	}
	first := c.want(1, each("left right early late", ""), "4 rows: 2 done, 1 failed, 1 in doubt",
		"row 3 (early, (hidden)): failed", "row 4 (late, (hidden)): in doubt", "It is added")
	site.saw(t, "late", "left", "right")
	if results := c.read("out/results.csv"); !strings.Contains(results, "1,done,left,(hidden),,'=left,") {
		t.Errorf("the results are %s", results)
	}
	if junit := c.read("out/reports/junit.xml"); !strings.Contains(junit, `tests="4" failures="2"`) {
		t.Errorf("JUnit is %s", junit)
	}
	if reports, _ := filepath.Glob(filepath.Join(c.work, "out/rows/*/reports/report.html")); len(reports) != 4 {
		t.Errorf("the rows' reports are %q", reports)
	}
	if strings.Contains(first.stdout+first.stderr, "pin-7391") {
		t.Errorf("it printed the password: %+v", first)
	}
	lacksEverywhere(t, "pin-7391", filepath.Join(c.work, "out"), filepath.Join(c.home, "batches"))

	site.mu.Lock()
	site.mended = true
	site.mu.Unlock()
	const sorted = "late early right left stuck early"
	killed := c.command(each(sorted, "--parallel 1")...)
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- killed.Wait() }()
	select {
	case <-site.stuck:
	case err := <-ended:
		t.Fatalf("the batch ended before its slow row: %v", err)
	}
	c.want(1, each(sorted, ""), "another batch of register is running")
	if err := killed.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if <-ended == nil {
		t.Fatal("the batch ended before it was killed")
	}
	site.saw(t, "early", "stuck")

	c.want(1, each(sorted, ""), "4 done (3 from earlier", "2 in doubt (2 from earlier", "it was interrupted")
	site.saw(t, "early")
	c.want(0, each(sorted, "--mark-done 5 --again in-doubt"), "6 done (5 from earlier")
	site.saw(t, "late")
	c.want(0, each(sorted, ""), "Nothing was left to run")
	c.want(0, each(sorted, "--again all --dry-run"), "6 of 6 rows would run")
	c.want(2, each(sorted, "--again 7"), "rows from 1 to 6")
	site.saw(t)
}

func TestABatchIsRefusedBeforeAnythingRuns(t *testing.T) {
	t.Parallel()
	c, qz := sharedComputer(t), strings.Fields
	c.home = t.TempDir()
	c.write("sites.csv", "site,pages\nhttps://a.example,3\nhttps://b.example,many\n")
	c.write("pages.csv", "pages\n3\n")
	c.write("one.csv", "site\nhttps://a.example\n")
	c.want(2, qz("run site-smoke-test --each sites.csv"), `row 2: pages must be a number, not "many"`)
	c.want(2, qz("run site-smoke-test --each pages.csv"), "pages.csv has no column site")
	c.want(2, qz("run site-smoke-test --each "+c.write("empty.csv", "")), "it is empty")
	c.want(2, qz("run site-smoke-test --each one.csv --intake pages=x"), "--intake: pages must be a number")
	c.want(2, qz("run site-smoke-test --each one.csv --parallel 2 --attach"), "one at a time")
	c.want(2, qz("run site-smoke-test --again all"), "--again goes with --each")
	c.want(0, qz("run site-smoke-test --each one.csv --dry-run --rate a.example=2"), "1 at a time")
	if _, err := os.Stat(filepath.Join(c.home, "run")); err == nil {
		t.Error("a daemon was started")
	}
}
