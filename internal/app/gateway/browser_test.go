package gateway_test

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/launcher/flags"
	"github.com/go-rod/rod/lib/proto"
	"github.com/go-rod/rod/lib/utils"
	"github.com/stretchr/testify/require"
)

// tab is a page in headless Chromium. Each of its lookups waits for what it asks for.
type tab struct {
	*rod.Page
	t *testing.T
}

var chromium = launcher.New().Leakless(false).Headless(true).NoSandbox(os.Geteuid() == 0)

// sharedBrowser starts one Chromium for all the tests. Its back/forward cache is on, as a user's is.
var sharedBrowser = sync.OnceValues(func() (*rod.Browser, error) {
	program, err := exec.LookPath("chromium")
	if err != nil {
		var found bool
		if program, found = launcher.LookPath(); !found {
			return nil, errors.New("the console's tests need Chromium or Chrome on PATH")
		}
	}
	for _, flag := range []string{"disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync"} {
		chromium.Set(flags.Flag(flag))
	}
	control, err := chromium.Bin(program).Launch()
	if err != nil {
		return nil, err
	}
	// As root, Chromium raises its own priority and starves the servers of other tests.
	_ = syscall.Setpriority(syscall.PRIO_PGRP, chromium.PID(), 0)
	// By default a lookup that has to wait asks again only once a second.
	browser := rod.New().ControlURL(control).Sleeper(func() utils.Sleeper { return utils.BackoffSleeper(20*time.Millisecond, 200*time.Millisecond, nil) })
	return browser, browser.Connect()
})

func TestMain(m *testing.M) {
	m.Run()
	if chromium.PID() != 0 {
		chromium.Kill()
		// Cleanup waits for the browser to end, and removes the fresh profile.
		chromium.Cleanup()
	}
}

// openTab shares no cookie and no storage with any other tab, except those that it opens with another.
func openTab(t *testing.T) tab {
	t.Helper()
	browser, err := sharedBrowser()
	require.NoError(t, err)
	private, err := browser.Incognito()
	require.NoError(t, err)
	t.Cleanup(func() { _ = private.Close() })
	page, err := private.Timeout(5 * time.Minute).Page(proto.TargetCreateTarget{})
	require.NoError(t, err)
	return tab{page, t}
}

// another opens a second tab of the same user.
func (b tab) another() tab {
	b.t.Helper()
	page, err := b.Browser().Page(proto.TargetCreateTarget{})
	require.NoError(b.t, err)
	return tab{page, b.t}
}

// find returns the first element that matches a selector and holds a text.
func (b tab) find(selector, text string) *rod.Element {
	b.t.Helper()
	element, err := b.Timeout(time.Minute).ElementByJS(rod.Eval(
		`(selector, text) => [...document.querySelectorAll(selector)].find((e) => e.textContent.includes(text)) ?? null`, selector, text))
	if err != nil {
		shown, _ := b.Eval(`() => location.href + "\n" + document.body.innerText`)
		require.NoError(b.t, err, "no %s holds %q on %v", selector, text, shown)
	}
	return element
}

func (b tab) click(selector, text string) {
	b.t.Helper()
	require.NoError(b.t, b.find(selector, text).Click(proto.InputMouseButtonLeft, 1))
}

func (b tab) submit(selector, text string) {
	b.t.Helper()
	field := b.find(selector, "")
	require.NoError(b.t, field.Input(text))
	require.NoError(b.t, field.Type(input.Enter))
}

// loaded waits for every part of the page, and fails if one could not be loaded.
func (b tab) loaded(title string) {
	b.t.Helper()
	b.find("h1", title)
	require.NoError(b.t, b.Wait(rod.Eval(`() => !document.querySelector("[aria-busy]")`)))
	failed, err := b.Eval(`() => document.querySelector("[role=alert]")?.innerText ?? ""`)
	require.NoError(b.t, err)
	require.Empty(b.t, failed.Value.Str())
}
