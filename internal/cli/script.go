package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"qz"
	"qz/internal/daemon"
	"qz/internal/fault"
	"qz/internal/files/charset"
)

const largestScript = 1 << 20

func scriptCommand(out *output) *cobra.Command {
	var sessionID, args string
	var timeout float64
	var types bool
	command := &cobra.Command{
		Use: "script FILE|-", Short: "Run a script, and print {ok, result, trace}",
		Example: `  echo 'return (await qz.openTab({url: args.url})).title' | qz script --args '{"url": "localhost:3000"}' -`,
		Args: func(command *cobra.Command, words []string) error {
			return cobra.ExactArgs(map[bool]int{false: 1}[types])(command, words)
		},
	}
	command.Flags().StringVar(&sessionID, "session", "", "the `id` of a session (default: one for this run)")
	command.Flags().StringVar(&args, "args", "{}", "the script's args, as `JSON`")
	command.Flags().Float64Var(&timeout, "timeout", 0, "its deadline in `seconds` (default 120)")
	command.Flags().BoolVar(&types, "types", false, "print qz.d.ts, the SDK's types, and run nothing")
	return withClient(command, func(command *cobra.Command, words []string, client *daemon.Client) error {
		if types {
			return out.print(qz.Types(), qz.Types())
		}
		code, err := readScript(words[0])
		if err == nil && !json.Valid([]byte(args)) {
			err = errors.New(`--args must be JSON, such as '{"site": "example.com"}'`)
		}
		if err != nil {
			printOutcome(failedOutcome(fault.New(fault.InvalidArguments, "%v.", err)))
			return errors.Join(errReported, usageError{err})
		}
		result := callTool(command, client, "script", arguments{"code": code, "args": json.RawMessage(args), "session": sessionID, "timeout": timeout})
		passOnNotes(result)
		// A call that never reached the script has a bare failure as its value.
		if !bytes.HasPrefix(result.Value, []byte(`{"ok":`)) {
			printOutcome(failedOutcome(result.Value))
		} else if printOutcome(result.Value); !result.Failed {
			return nil
		}
		return errReported
	})
}

func failedOutcome(failure any) any {
	return struct {
		OK     bool     `json:"ok"`
		Result any      `json:"result"`
		Trace  []string `json:"trace"`
	}{Result: failure, Trace: []string{}}
}

func printOutcome(outcome any) { _ = printJSON(outcome) }

func readScript(path string) (string, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return "", err
		}
		defer file.Close()
	}
	data, err := io.ReadAll(io.LimitReader(file, largestScript+1))
	if err == nil && len(data) > largestScript {
		return "", fmt.Errorf("a script has up to %d MiB", largestScript>>20)
	} else if err == nil {
		data, _, err = charset.Decode(data)
	}
	if err != nil {
		return "", fmt.Errorf("the script cannot be read: %w", err)
	} else if len(bytes.TrimSpace(data)) == 0 {
		return "", errors.New("the script is empty")
	}
	if rest, isCommand := bytes.CutPrefix(data, []byte("#!")); isCommand {
		return "//" + string(rest), nil
	}
	return string(data), nil
}
