// Package console serves the web console: plain files, embedded, that call the gateway's routes.
package console

import (
	"embed"
	"net/http"
	"path"
)

//go:embed static
var files embed.FS

// policy lets a page load from and talk to its own gateway only, and turns any attempt to parse
// text as markup into an error.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Mount serves the console under /console/, and sends / there. The files hold no data, so they
// need no token.
func Mount(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		// Relative, so that it also works behind a proxy's prefix. Browsers carry the fragment over.
		w.Header().Set("Location", "console/")
		w.WriteHeader(http.StatusFound)
	})
	mux.HandleFunc("GET /console/{file...}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-cache")
		http.ServeFileFS(w, r, files, path.Join("static", r.PathValue("file")))
	})
}
