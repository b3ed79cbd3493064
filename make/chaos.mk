.PHONY: chaos chaos-short

chaos: database kafka-jars test-programs ## Break a replicated cluster under load, and check every answer (CHAOS_FLAGS=--help)
	go build -o $(TEST_BIN)/ ./test/chaos
	$(TEST_BIN)/chaos --store $(STORE) --bin $(TEST_BIN) --kafka-jars $(KAFKA_JARS) --gacha examples/gacha.catalog.yaml $(CHAOS_FLAGS)

# One fault of each of these kinds. It asserts no timing.
SHORT_CHAOS_mongo := processor-kill,projector-stop,archiver-kill,broker-kill,primary-step-down,commit-failed,commit-unanswered
SHORT_CHAOS_postgres := processor-freeze,archiver-kill,primary-kill,primary-crash,table-locked,commit-failed,commit-unanswered
chaos-short:
	$(MAKE) chaos CHAOS_FLAGS='--faults 7 --kinds $(SHORT_CHAOS_$(STORE))'

ci-extra:: chaos-short
