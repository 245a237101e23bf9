# Comparisons with the model2vec Python package. Neither the product nor CI needs them.
MODEL_VENV := bin/venv-model
MODEL_PYTHON := $(MODEL_VENV)/bin/python -B
MODEL_BUNDLE ?= $(or $(FLEETLINE_MODEL_DIR),bin/distilled-model)

$(MODEL_VENV)/installed: model/oracle/requirements.txt
	python3 -m venv $(MODEL_VENV)
	$(MODEL_VENV)/bin/pip install --quiet --requirement $<
	touch $@

.PHONY: model-oracle model-fixtures model-distill

model-oracle: $(MODEL_VENV)/installed ## Compare the vectors of MODEL_BUNDLE with the Python package's
	$(MODEL_PYTHON) model/oracle/vectors.py "$(MODEL_BUNDLE)" > bin/model-golden.json
	go test ./model -count 1 -v -run MatchPython -bundle "$$(cd "$(MODEL_BUNDLE)" && pwd)" -golden ../bin/model-golden.json

model-fixtures: $(MODEL_VENV)/installed ## Rewrite the model tests' bundles and golden vectors
	$(MODEL_PYTHON) model/oracle/fixtures.py model/testdata

model-distill: $(MODEL_VENV)/installed ## Distil a model for measurements into bin/distilled-model (installs PyTorch)
	$(MODEL_VENV)/bin/pip install --quiet --requirement model/oracle/requirements.txt 'model2vec[distill]' scikit-learn
	$(MODEL_PYTHON) model/oracle/distill.py bin/distilled-model
