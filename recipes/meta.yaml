{% set package = load_setup_py_data(setup_file="../setup.py", from_recipe_dir=True) %}

package:
  name: q2-its2vec
  version: {{ package.get("version") }}

source:
  path: ..

build:
  number: 0
  script: {{ PYTHON }} -m pip install . --no-deps --no-build-isolation
  entry_points:
    {% for script in package.get("entry_points", {}).get("console_scripts", []) %}
    - {{ script }}
    {% endfor %}

requirements:
  host:
    - python
    - pip
    - setuptools >=64
  run:
    - python
    - qiime2 >=2022.11
    - q2-types >=2022.11
    {% for requirement in package.get("install_requires", []) if ";" not in requirement %}
    - {{ requirement.replace(">=", " >=").replace("edlib", "python-edlib").replace("isal", "python-isal") }}
    {% endfor %}
    # The bounds that setup.py sets by Python's version; QIIME 2 2024.10 checks them as it loads.
    - plotly <6  # [py<311]
    - xopen <2.1  # [py<312]

test:
  commands:
    # Through the framework, which finds the plugin by its entry point and checks its types.
    - python -c "from q2_its2vec.plugin.compat import framework; framework.sdk.PluginManager().plugins['its2vec']"
    - its2vec --help

about:
  summary: {{ package.get("description") }}
  license: {{ package.get("license") }}
  license_file: LICENSE
