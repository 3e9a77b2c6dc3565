package session_test

import (
	"testing"

	"qz/internal/dev/leak"
)

func TestMain(m *testing.M) { leak.Main(m) }
