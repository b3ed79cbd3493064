.PHONY: check-tools

check-tools: test-tools
	@scripts/need golangci-lint docker-compose promtool
