.PHONY: check-tools deploy-check

check-tools: test-tools
	@scripts/need golangci-lint docker-compose promtool

deploy-check: ## Check compose.yaml and the alert rules, with no container engine
	@scripts/need docker-compose promtool
	docker-compose --profile monitoring config --quiet
	promtool check config deploy/prometheus/prometheus.yml
	promtool test rules deploy/prometheus/alerts_test.yml
