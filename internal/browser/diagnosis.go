package browser

import (
	"fmt"
	"os"
	"runtime"

	"qz/internal/config"
	"qz/internal/fault"
)

// Finding is one thing that qz needs, and how it stands. Without OK, a Fix is needed; with it, a Fix is advice.
type Finding struct {
	Name  string `json:"name"`
	OK    bool   `json:"ok"`
	Found string `json:"found"`
	Fix   string `json:"fix,omitempty"`
}

// Failed is a finding from an error, whose hint is the fix if it has one.
func Failed(name string, err error, fix string) Finding {
	failure := fault.From(err)
	if failure.Hint != "" {
		fix = failure.Hint
	}
	return Finding{name, false, failure.Message, fix}
}

// Diagnose looks at Node, the driver, the browser and the display. It installs and starts nothing. `ready` is true if a browser could start now.
func Diagnose(options config.Options) (findings []Finding, ready bool) {
	node := Finding{Name: "Node", OK: true}
	if path, version, fits := installedNode(); fits {
		node.Found = version + " at " + path
		os.Setenv(nodeVariable, path) // The driver is asked for its version with this one.
	} else if node.Found = "none on PATH"; os.Getenv(nodeVariable) != "" {
		node.OK, node.Found, node.Fix = false, fmt.Sprintf("%s is not Node %d or later", path, oldestNode), "Mend or unset "+nodeVariable+"."
	} else if node.Fix = fmt.Sprintf("qz fetches its own with the driver. To spare that, install Node %d or later.", oldestNode); version != "" {
		node.Found = version + " is too old"
	}
	driver := Finding{Name: "driver", OK: true, Found: "not installed yet", Fix: "`qz demo` fetches it, once, from registry.npmjs.org."}
	if settings, err := driverOptions(os.Stderr); err != nil {
		driver = Failed("driver", err, "Set HOME, or PLAYWRIGHT_DRIVER_PATH to a folder for it.")
	} else if ready = isInstalled(settings); ready {
		driver.Found, driver.Fix = settings.DriverDirectory, ""
	}
	program, err := FindInstalled(options.Browser)
	browser := Finding{Name: "browser", OK: true, Found: program}
	if err != nil {
		browser = Failed("browser", err, "")
	}
	return []Finding{node, driver, browser, display(options)}, ready && node.OK && browser.OK
}

func display(options config.Options) Finding {
	switch {
	case options.Headless || options.Contain:
		return Finding{Name: "display", OK: true, Found: "not needed: qz is set to be headless"}
	case wantsHeadless(options):
		return Finding{"display", true, "none, so the browser is headless", "For a window, set DISPLAY or WAYLAND_DISPLAY. `qz panel` shows the page either way."}
	case runtime.GOOS == "linux":
		return Finding{Name: "display", OK: true, Found: options.Display["DISPLAY"] + " " + options.Display["WAYLAND_DISPLAY"]}
	}
	return Finding{Name: "display", OK: true, Found: "the desktop"}
}
