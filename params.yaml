# `dvc exp run` writes the composed config here. While this is empty, `dvc repro` reads conf/.
{}
