import pytest

from q2_its2vec.command.main import its2vec
from q2_its2vec.plugin.plugin_setup import plugin


@pytest.mark.parametrize(
    "name, action",
    [("fit", "fit_classifier"), ("classify", "classify"), ("classify-samples", "classify_samples")],
)
def test_the_command_has_each_parameter_of_the_action_with_its_default(name, action, caplog):
    caplog.set_level("INFO", "q2_its2vec")  # Parsing sets the level; this restores it afterwards.
    parameters = dict(plugin.actions[action].signature.parameters)
    parameters.pop("num_partitions", None)  # Only parsl has a use for it.
    parsed = its2vec.commands[name].make_context(name, [], resilient_parsing=True).params
    assert {key: parsed[key] for key in parameters} == {
        key: parameter.default for key, parameter in parameters.items()
    }
