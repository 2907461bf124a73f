import subprocess
import sys


def test_words_are_stemmed_without_pystemmer():
    program = (
        "import sys\n"
        "sys.modules['Stemmer'] = None\n"
        "from termwise.analysis.stems import stem, stemmer_package\n"
        "print(*stem(['running', 'cats'], 'English'), stemmer_package())"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.split() == ["run", "cat", "snowballstemmer"]
