//go:build linux

package main

func startCodeServer(s *server) {
	program := s.useConda("code-server")
	s.variables = append(s.variables, "EXTENSIONS_GALLERY={}")
	s.write(".gitconfig", "[user]\nname = Robin\nemail = robin@example.com\n")
	s.write("work/plots.py", longPython())
	s.write("work/prices.py", pricesBefore)
	s.write("work/restock.py", "pass\n")
	s.write("work/draft.txt", "Prune in March.\n")
	s.write("work/signs.txt", "Quince for sale\nFresh Quince\n")
	s.run("git", "-C", "work", "init", "--initial-branch=main")
	s.run("git", "-C", "work", "add", ".")
	s.run("git", "-C", "work", "commit", "--message=Start")
	s.write("work/prices.py", pricesAfter)
	s.start(program, "--bind-addr", s.address(), "--auth", "none", "--disable-telemetry", "--disable-update-check",
		"--disable-workspace-trust", s.path("work"))
	s.awaitPage("/healthz")
}
