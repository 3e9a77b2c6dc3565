package browser

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"qz/internal/fault"
	"qz/internal/words"
)

// upload gives files to a file field, or to the chooser that a click on the element opens.
func (r *run) upload(ctx context.Context, step Step) error {
	var found field
	err := r.tab.retry(ctx, func() error {
		element, err := r.resolve(ctx, step)
		if err == nil {
			found, err = fieldFor(ctx, element)
		}
		if err == nil && slices.Contains(found.element.States, "disabled") {
			return notYet{fault.New(fault.ElementDisabled, "%s is disabled.", found.element.mention)}
		}
		return err
	})
	if err != nil {
		return err
	}
	element := found.element
	r.use(element, "")
	if found.Kind == "file" {
		err = r.uploadToField(ctx, element, step.Files)
	} else {
		err = r.uploadByChooser(ctx, element, step.Files)
	}
	if err != nil {
		return err
	}
	names := make([]string, len(step.Files))
	for at, path := range step.Files {
		names[at] = words.Quote(filepath.Base(path))
	}
	// Uploaders empty their field once they have read it, so the receipt's changes are the evidence.
	r.did("Gave %s to %s.", strings.Join(names, ", "), element.mention)
	return r.settleAs(ctx, element.doc, true)
}

func tooManyFiles(element *Element, files []string) error {
	return fault.New(fault.InvalidArguments, "%s takes one file, not %d.", element.mention, len(files))
}

func (r *run) uploadToField(ctx context.Context, element *Element, files []string) error {
	if len(files) > 1 && !slices.Contains(element.States, "multiple") {
		return tooManyFiles(element, files)
	}
	if err := r.watch(ctx, nil); err != nil {
		return err
	}
	r.sent = true
	return element.doc.withNode(ctx, element.ref, "DOM.setFileInputFiles", params{"files": files}, nil)
}

func (r *run) uploadByChooser(ctx context.Context, element *Element, files []string) error {
	r.tab.takeChooser()
	err := r.leadingUp(true, func() error {
		if _, err := r.press(ctx, "click", func() (*Element, error) { return element, nil }, func(*Element) {}); err != nil {
			return err
		}
		return r.settleAs(ctx, element.doc, true)
	})
	if err != nil {
		return err
	}
	chooser := r.tab.takeChooser()
	if chooser == nil {
		return fault.New(fault.ElementNotFound, "%s is no file field, and a click on it asked for no file.", element.mention).
			Advise(`Try target="css:input[type=file]", which finds a hidden field too.`)
	}
	if len(files) > 1 && !chooser.multiple {
		return tooManyFiles(element, files)
	}
	return element.doc.guarded(ctx, 0, func(ctx context.Context) error {
		return chooser.cdp.send(ctx, "DOM.setFileInputFiles", params{"files": files, "backendNodeId": chooser.node}, nil)
	})
}
