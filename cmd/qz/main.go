// Command qz gives coding agents a browser.
package main

import (
	"os"

	"qz/internal/browser/engine/contain"
	"qz/internal/browser/render/pdftext"
	"qz/internal/cli"
	"qz/internal/script"
)

func main() {
	// qz starts copies of itself to run a script, read a PDF and launch a contained browser.
	// These calls do not return there.
	script.ServeIfChild()
	pdftext.ServeIfChild()
	contain.ServeIfLauncher()
	os.Exit(cli.Run())
}
