.PHONY: examples examples-lint

EXAMPLES_PYTHON := examples/.venv/.complete
EXAMPLES_NODE := examples/node/node_modules/.complete
EXAMPLES_JAVA := examples/java/target/.complete

# Go's test cache cannot see the files that the examples' own processes read.
examples: examples-lint database kafka-jars test-programs ## Lint the examples and run them against Apache Kafka
	$(WITH_KAFKA) $(GO_TEST) -count=1 -tags examples ./examples

# Java's lint is part of compiling.
examples-lint: $(EXAMPLES_PYTHON) $(EXAMPLES_NODE) $(EXAMPLES_JAVA)
	cd examples && .venv/bin/ruff check python analytics && .venv/bin/ruff format --check python analytics && .venv/bin/mypy
	cd examples/node && npm run --silent lint

$(EXAMPLES_PYTHON): examples/requirements-dev.txt $(wildcard examples/*/requirements.txt)
	python3 -m venv --clear examples/.venv
	examples/.venv/bin/pip install --quiet --disable-pip-version-check --no-compile --requirement $<
	touch $@

$(EXAMPLES_NODE): examples/node/package-lock.json
	cd examples/node && npm ci --no-audit --no-fund
	touch $@

$(EXAMPLES_JAVA): examples/java/pom.xml $(wildcard examples/java/src/main/java/example/*.java)
	@scripts/need java mvn
	rm -rf examples/java/target
	mvn --batch-mode --quiet --file $< compile
	touch $@

ci-inputs:: $(EXAMPLES_PYTHON) $(EXAMPLES_NODE) $(EXAMPLES_JAVA)
ci-extra:: examples
