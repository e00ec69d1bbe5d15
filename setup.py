"""Package metadata. QIIME 2 is not listed: it comes from conda or Debian, never from PyPI."""

from pathlib import Path
from runpy import run_path

from setuptools import find_packages, setup

ROOT = Path(__file__).parent

setup(
    name="q2-its2vec",
    version=run_path(str(ROOT / "q2_its2vec" / "__init__.py"))["__version__"],
    description="A QIIME 2 plugin that names fungal ITS sequences.",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    author="the q2-its2vec developers",
    license="BSD-3-Clause",
    packages=find_packages(include=["q2_its2vec*"]),
    package_data={
        "q2_its2vec": ["py.typed", "**/*.bib", "**/*.fasta", "**/*.html", "**/*.css", "**/*.js"]
    },
    python_requires=">=3.10",
    # Lower bounds, so that pip keeps whatever a QIIME 2 environment has pinned.
    install_requires=[
        "click>=8.1",
        "dnaio>=1.2",
        "edlib>=1.3.9",
        "gensim>=4.4",
        "isal>=1.6",
        "jinja2>=3",
        "joblib>=1.2",
        "numba>=0.59",
        "numpy>=1.24",
        "pandas>=1.5",
        "plotly>=5.18",
        # plotly 6 would replace the narwhals of QIIME 2 2024.10.
        "plotly<6; python_version < '3.11'",
        "scikit-bio>=0.5.8",
        "scikit-learn>=1.2",
        "scipy>=1.10",
        "threadpoolctl>=3.1",
        # For dnaio. Up to 2024.10, QIIME 2 checks requirements with pkg_resources, which cannot
        # find the backports.zstd of xopen 2.1, and then no qiime command runs.
        "xopen<2.1; python_version < '3.12'",
    ],
    extras_require={
        "test": ["hypothesis", "playwright", "pytest"],
        "lint": ["mypy>=2.5,<2.6", "ruff>=0.17,<0.18"],
    },
    entry_points={
        "console_scripts": ["its2vec = q2_its2vec.command.main:main"],
        "qiime2.plugins": ["q2-its2vec = q2_its2vec.plugin.plugin_setup:plugin"],
    },
)
