package pdftext

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	childWord = "pdf-text"
	// memoryPages of 64 KiB are 512 MiB.
	memoryPages = 8192
	// interpretFor is how long PDFium may be expected to run uncompiled. Compiling it takes about as long.
	interpretFor = 3 * time.Second
)

// ServeIfChild reads a PDF and never returns, if Extract started this process. A program that uses Extract calls it
// first.
func ServeIfChild() {
	if len(os.Args) != 4 || os.Args[1] != childWord {
		return
	}
	size, _ := strconv.Atoi(os.Args[2])
	file := make([]byte, size)
	if _, err := io.ReadFull(os.Stdin, file); err != nil {
		os.Exit(1)
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	lines := json.NewEncoder(os.Stdout)
	readPages(file, os.Args[3], func(next report) { _ = lines.Encode(next) })
	os.Exit(0)
}

// readPages interprets PDFium while that is quicker than compiling it, which is once for each computer.
func readPages(file []byte, cache string, send func(report)) {
	cached, _ := filepath.Glob(filepath.Join(cache, "wazero-*", "*"))
	isCompiled := cache != "" && cached != nil
	opened, err := open(file, cache, isCompiled)
	if errors.Is(err, pdfiumerrors.ErrPassword) || errors.Is(err, pdfiumerrors.ErrSecurity) {
		send(report{Outcome: locked})
		return
	} else if err != nil {
		send(report{Outcome: damaged})
		return
	}
	send(report{Pages: opened.pages})
	began, last := time.Now(), min(opened.pages, mostPages)
	for index := range last {
		// The first page also loads the fonts, so it alone says little about the rest.
		if !isCompiled && index > 1 && time.Since(began)/time.Duration(index)*time.Duration(last-index) > interpretFor {
			isCompiled = true
			if opened, err = open(file, cache, true); err != nil {
				return
			}
		}
		send(opened.page(index))
	}
}

// reader is an open PDF.
type reader struct {
	pdfium.Pdfium
	document references.FPDF_DOCUMENT
	pages    int
}

func open(file []byte, cache string, compile bool) (*reader, error) {
	config := wazero.NewRuntimeConfigInterpreter()
	if compile {
		config = wazero.NewRuntimeConfig()
	}
	if compile && cache != "" {
		if kept, err := wazero.NewCompilationCacheWithDir(cache); err == nil {
			config = config.WithCompilationCache(kept)
		}
	}
	config = config.WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
	pool, err := webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal:      1,
		RuntimeConfig: config.WithMemoryLimitPages(memoryPages),
		// Without this, PDFium would see every file of the computer.
		FSConfig: wazero.NewFSConfig(),
		Stdout:   io.Discard,
		Stderr:   io.Discard,
	})
	if err != nil {
		return nil, err
	}
	instance, err := pool.GetInstance(time.Minute)
	if err != nil {
		return nil, err
	}
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &file})
	if err != nil {
		return nil, err
	}
	count, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return nil, err
	}
	return &reader{Pdfium: instance, document: opened.Document, pages: count.PageCount}, nil
}
