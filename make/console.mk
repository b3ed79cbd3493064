# The console's type check and lint. They need Node; building and running Satchel do not.
CONSOLE := internal/app/gateway/console

$(CONSOLE)/node_modules/.package-lock.json: $(CONSOLE)/package-lock.json
	cd $(CONSOLE) && npm ci --no-audit --no-fund

.PHONY: console-check
console-check: $(CONSOLE)/node_modules/.package-lock.json ## Type-check and lint the console
	cd $(CONSOLE) && npm run --silent check

ci-inputs:: $(CONSOLE)/node_modules/.package-lock.json
ci-extra:: console-check
