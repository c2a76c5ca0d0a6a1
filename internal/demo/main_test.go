package demo

import (
	"testing"

	"crowdpick/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }
