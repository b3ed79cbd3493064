package gateway_test

import (
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/require"
)

// fill sets the dialog's last field of a name, as typing or choosing would.
func (b tab) fill(name, value string) {
	b.t.Helper()
	b.find("dialog [name="+name+"]", "")
	_, err := b.Eval(`(name, value) => {
		const field = [...document.querySelectorAll("dialog [name=" + name + "]")].at(-1);
		field.value = value;
		field.dispatchEvent(new Event("input", { bubbles: true }));
	}`, name, value)
	require.NoError(b.t, err)
}

// preview opens an action by its button, fills in pairs of names and values, and waits for an effect or a refusal that holds a text.
func (b tab) preview(label, shows string, pairs ...string) {
	b.t.Helper()
	b.click("button[aria-haspopup]", label)
	b.look(shows, pairs...)
}

// look is preview in a dialog that is open.
func (b tab) look(shows string, pairs ...string) {
	b.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		b.fill(pairs[i], pairs[i+1])
	}
	b.fill("reason", "ticket:7")
	b.click("dialog button", "Preview")
	b.find("dialog :is(.effect, [role=alert])", shows)
}

// confirm confirms the effect shown, waits for the job to reach a state, and closes the dialog.
func (b tab) confirm(state string) {
	b.t.Helper()
	b.click("dialog button.primary:not([hidden])", "")
	b.find("dialog .badge", state)
	b.closeDialog()
}

func (b tab) closeDialog() {
	b.t.Helper()
	require.NoError(b.t, b.Keyboard.Type(input.Escape))
	require.NoError(b.t, b.Wait(rod.Eval(`() => !document.querySelector("dialog")`)))
}

// offered lists the labels of the actions on the page, once it has loaded.
func (b tab) offered(title string) (labels []string) {
	b.t.Helper()
	b.loaded(title)
	result, err := b.Eval(`() => [...document.querySelectorAll("button[aria-haspopup]")].map((b) => b.textContent)`)
	require.NoError(b.t, err)
	require.NoError(b.t, result.Value.Unmarshal(&labels))
	return labels
}

// loseAnswer lets the next request to a path reach the gateway, and keeps its answer from the page.
func (b tab) loseAnswer(t *testing.T, path string) {
	require.NoError(t, proto.FetchEnable{Patterns: []*proto.FetchRequestPattern{{URLPattern: "*" + path, RequestStage: proto.FetchRequestStageResponse}}}.Call(b))
	go b.EachEvent(func(e *proto.FetchRequestPaused) bool {
		_ = proto.FetchFailRequest{RequestID: e.RequestID, ErrorReason: proto.NetworkErrorReasonConnectionReset}.Call(b)
		_ = proto.FetchDisable{}.Call(b)
		return true
	})()
}
