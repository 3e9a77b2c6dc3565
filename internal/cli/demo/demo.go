// Package demo fills a built-in form as an agent would, and shows the conversation.
package demo

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"qz/internal/words"
)

//go:embed form.html form.js
var site embed.FS

const purpose = "Conference in Leipzig"

var receipts = []struct{ title, category string }{
	{"Train to Leipzig", "Travel"},
	{"Hotel, two nights", "Lodging"},
	{"Team dinner", "Meals"},
	{"Poster printing", "Supplies"},
	{"Taxi to the venue", "Travel"},
	{"Lunch", "Meals"},
}

type claim struct {
	Purpose    string
	Categories []string
}

// Run fills the form through the MCP server that serve runs, and prints each call and its result to out.
// It fails unless the form's own server receives the right expense claim.
func Run(ctx context.Context, serve func(context.Context, io.Reader, io.Writer) error, out io.Writer) error {
	claims := make(chan claim, 1)
	address, stop, err := startSite(ctx, claims)
	if err != nil {
		return err
	}
	defer stop()
	clientEnd, serverEnd := net.Pipe()
	go serve(ctx, serverEnd, serverEnd) //nolint:errcheck // The client sees any failure.
	transport := &sdk.IOTransport{Reader: clientEnd, Writer: clientEnd}
	agent, err := sdk.NewClient(&sdk.Implementation{Name: "qz demo"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	defer agent.Close()

	steps := []string{fmt.Sprintf(`{"name": "Purpose", "action": "fill", "value": %q}`, purpose)}
	var wanted []string
	for _, receipt := range receipts {
		const step = `{"role": "combobox", "row": %q, "action": "select", "value": %q}`
		steps = append(steps, fmt.Sprintf(step, receipt.title, receipt.category))
		wanted = append(wanted, receipt.category)
	}
	steps = append(steps, `{"role": "checkbox", "action": "check"}`)
	calls := []struct{ tool, args string }{
		{"tabs", fmt.Sprintf(`{"action": "open", "url": "http://%s/form.html", "timeout": 600}`, address)},
		{"locate", "{\"steps\": [\n    " + strings.Join(steps, ",\n    ") + "]}"},
		{"locate", `{"name": "Send claim", "action": "click"}`},
	}
	characters := 0
	for _, call := range calls {
		text, err := callAndPrint(ctx, agent, call.tool, call.args, out)
		if err != nil {
			return err
		}
		characters += words.Len(text)
	}
	if len(claims) == 0 {
		return errors.New("the form's server received no claim")
	}
	if got := <-claims; got.Purpose != purpose || !slices.Equal(got.Categories, wanted) {
		return fmt.Errorf("the form's server received another claim: %v", got)
	}
	_, err = fmt.Fprintf(out, "The form's server received the whole claim: %d calls, %d characters of results.\n",
		len(calls), characters)
	return err
}

func callAndPrint(ctx context.Context, agent *sdk.ClientSession, tool, args string, out io.Writer) (string, error) {
	fmt.Fprintf(out, "→ %s %s\n", tool, args)
	began := time.Now()
	result, err := agent.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
	if err != nil {
		return "", err
	}
	text := result.Content[0].(*sdk.TextContent).Text
	fmt.Fprintf(out, "← %.2f s\n%s\n\n", time.Since(began).Seconds(), text)
	if result.IsError {
		return "", errors.New("the demo stopped at this failure")
	}
	return text, nil
}

func startSite(ctx context.Context, claims chan<- claim) (address string, stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	routes := http.NewServeMux()
	routes.Handle("GET /", http.FileServerFS(site))
	routes.HandleFunc("POST /claim", func(w http.ResponseWriter, r *http.Request) {
		var got claim
		if err := json.NewDecoder(r.Body).Decode(&got); err != nil || len(claims) > 0 {
			http.Error(w, "The claim was not accepted", http.StatusBadRequest)
			return
		}
		claims <- got
		fmt.Fprintf(w, "Claim sent, with %d receipts", len(got.Categories))
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // It ends only when it is closed.
	return listener.Addr().String(), func() { server.Close() }, nil
}
