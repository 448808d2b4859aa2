# What the names of conda packages mean in a framework's environment. conda_names.py reads this.
# A list is one text, split at white space. Dots and underscores in a name count as dashes.
# In a list, * stands for any text and ? for one character.

cuda: >-
  cuda cuda-* cudatoolkit cudatoolkit-dev cudnn libcudnn* cupti nccl nvcc-linux-* cudnn-* libcublas* libcufft* libcufile* libcurand* libcusolver*
  libcusparse* libnpp* libnvjitlink* libnvjpeg* libnvfatbin* nsight-compute gds-tools pytorch-cuda cuda?? cuda???
other_systems: >-
  *-osx-* *-win-* m2-* m2w64-* msys2-* vc vc14* vcomp14 vs20* ucrt icc-rt win-inet-pton wincertstore win-unicode-console winpty pywin32 pywin32-ctypes
  pywinpty pyreadline pyreadline3 comtypes console-shortcut powershell-shortcut xlwings appnope appscript applaunchservices pyobjc-* python-app libcxx
  libcxxabi cctools ld64 ldid tapi sigtool tensorflow-deps tensorflow-metal
# What only conda's own builds need, conda's tools, and what Python has long had built in.
needless: >-
  _* *-mutex anaconda anaconda-* navigator-updater conda conda-* mamba libmamba* nb-conda nb-conda-kernels menuinst pycosat ruamel_yaml python-abi
  cpython python-gil pybind11-abi cpuonly nomkl blas blas-devel mkl mkl-* openblas intel-openmp llvm-openmp tbb libgcc libgcc-ng libstdcxx
  libstdcxx-ng libgfortran* ca-certificates openssl numpy-base tensorflow-base tensorflow-estimator tensorboard-data-server tensorboard-plugin-wit
  keras-base libtensorflow* libtorch torchtriton backports backports-functools-lru-cache backports-weakref dataclasses typing enum34 futures
  subprocess32 argparse pathlib tensorflow-gpu-base tensorflow-tensorboard sphinxcontrib
# What an export lists only because conda's builds of other packages need it. The wheels of those bring their own.
libraries: >-
  lib* *-linux-64 *-linux-aarch64 xorg-* xcb-* font-* fonts-* aws-c-* aws-checksums *-cpp qt qt-* qt5* qt6* pyqt pyqt5-sip pyqt6-sip pyqtchart
  pyqtwebengine pyqt-impl pyside2 pyside6 sip spyder spyder-kernels gst-* gstreamer* glib glib-tools gtk* clang* llvm* compiler-rt tbb-devel tbb4py
  alsa-lib aom at-spi2-* atk* attr binutils blosc brotli brotli-bin brunsli bzip2 c-ares c-blosc2 cairo cfitsio charls curl cyrus-sasl dav1d dbus
  double-conversion eigen epoxy expat fftw flatbuffers fontconfig freeglut freetype freexl fribidi gdk-pixbuf geos geotiff gettext* gflags giflib glew
  glog gmp gnutls gobject-introspection graphite2 gtest gts harfbuzz hdf4 hdf5 *-icon-theme icu imath jack jasper jbig jpeg json-c jsoncpp jxrlib
  kealib keyutils khronos-* krb5 lame lcms2 leptonica lerc lz4-c lzo metis minizip mpc mpfr mpg123 mpi mpir mysql mysql-common mysql-libs ncurses
  nettle nlohmann-json nspr nss ocl-icd* opencl-headers openexr openh264 openjpeg openldap orc p11-kit pango pcre pcre2 pixman poppler* proj proj4
  pthread-stubs pthreads-win32 pugixml pulseaudio* qhull rav1e rdma-core re2 readline reproc rhash s2n sleef snappy sqlite suitesparse svt-av1 tiledb
  tk tzcode tzdata ucx unixodbc udunits2 uriparser utf8proc wayland* x264 x265 xerces-c xkeyboard-config xxhash xz xz-* yaml zeromq zfp zlib zlib-ng
  zstd fmt brotlipy pygpu py-lief python-libarchive-c ruamel-yaml-clib
# Build strings that only Anaconda's channels have, of which nearly every export from there holds one.
anaconda_builds: "*h06a4308_* *hd3eb1b0_* *h5eee18b_* *h7b6447c_* *haa95532_* *hecd8cb5_*"

# These come from conda-forge, also where an export lists them.
programs: >-
  ffmpeg graphviz openmpi mpich git git-lfs cmake make ninja swig pkg-config pandoc nodejs openjdk imagemagick sox tesseract wget mafft libsndfile
  portaudio openslide libspatialindex r-base
# Python libraries whose conda package brings a program that they call.
needs_program: {pydot: graphviz, pydotplus: graphviz, python-graphviz: graphviz, pydub: ffmpeg}
# Only bioconda has these.
other_channels: >-
  samtools bcftools htslib tabix bedtools blast hmmer hhsuite kalign2 diamond prodigal muscle mmseqs2 bwa bowtie2 minimap2 seqkit viennarna meme
  snakemake snakemake-minimal

# Projects that install the same modules. A pip line for one replaces a conda line for another.
same_modules:
  - tensorflow tensorflow-cpu tensorflow-gpu tensorflow-macos
  - opencv-python-headless opencv-python opencv-contrib-python opencv-contrib-python-headless
# PyPI's versions of these have one more number than conda's.
longer_versions: opencv-python-headless

# An export's versions are upper limits. These keep their exact version, and the next lose it: conda's builds of a framework
# accept versions of them that its wheels do not, or their older releases have no wheels.
exact: tensorflow tensorflow-cpu torch jax jaxlib
any_version: >-
  absl-py astor astunparse flatbuffers gast google-auth google-auth-oauthlib google-pasta grpcio h5py keras-applications keras-preprocessing ml-dtypes
  opt-einsum protobuf six tensorboard termcolor typing-extensions wheel wrapt bottleneck cytoolz lmdb psutil certifi

# Python libraries whose project on PyPI has another name.
renamed:
  tensorflow-gpu: tensorflow
  tensorflow-mkl: tensorflow
  tensorflow-eigen: tensorflow
  keras-gpu: keras
  pytorch: torch
  pytorch-cpu: torch
  pytorch-gpu: torch
  opencv: opencv-python-headless
  opencv3: opencv-python-headless
  py-opencv: opencv-python-headless
  matplotlib-base: matplotlib
  seaborn-base: seaborn
  dask-core: dask
  geopandas-base: geopandas
  astropy-base: astropy
  pyarrow-core: pyarrow
  qtconsole-base: qtconsole
  nbconvert-core: nbconvert
  nbconvert-pandoc: nbconvert
  jsonschema-with-format-nongpl: jsonschema
  bleach-with-css: bleach
  typer-slim-standard: typer-slim
  uproot-base: uproot
  py-xgboost: xgboost
  py-xgboost-cpu: xgboost
  py-xgboost-gpu: xgboost
  pytables: tables
  msgpack-python: msgpack
  brotli-python: brotli
  pysoundfile: soundfile
  soxr-python: soxr
  antlr-python-runtime: antlr4-python3-runtime
  python-annoy: annoy
  python-blosc: blosc
  python-build: build
  python-duckdb: duckdb
  python-fastjsonschema: fastjsonschema
  python-flatbuffers: flatbuffers
  python-graphviz: graphviz
  python-kaleido: kaleido
  python-lmdb: lmdb
  python-sounddevice: sounddevice
  python-tzdata: tzdata
  python-wget: wget
  python-xxhash: xxhash
  redis-py: redis
  docker-py: docker

# Python libraries that have the same name on PyPI. A name that is in no list comes from conda-forge.
same_name: >-
  absl-py accelerate accessible-pygments adjusttext affine aiofiles aiohappyeyeballs aiohttp aiosignal aiosqlite alabaster albumentations alembic
  altair anndata annotated-types anyio appdirs argcomplete argh argon2-cffi argon2-cffi-bindings arrow arviz ase asgiref asn1crypto astor astroid
  astropy astropy-iers-data asttokens astunparse async-generator async-lru async-timeout asynctest atomicwrites attrs audioread autograd
  autograd-gamma autopep8 av awkward awscli babel backcall backports-zoneinfo bayesian-optimization bcrypt beautifulsoup4 binaryornot biopython
  bitarray black bleach blessings blinker bokeh boto boto3 botocore bottleneck bqplot branca brotlicffi bs4 cached-property cachetools catalogue
  catboost category-encoders cattrs cdsapi certifi cffi cfgv cftime chardet charset-normalizer chex click click-plugins cligj cloudpickle cmocean
  colorama colorcet coloredlogs colorful colorlog comet-ml comm commonmark confection configargparse configparser contextily contextlib2 contextvars
  contourpy cookiecutter coverage cryptography csbdeep cssselect curio cvxpy cycler cymem cython cytoolz dash dask datasets datashader deap debugpy
  decorator defusedxml deprecated deprecation diff-match-patch dill distlib distributed distro django dm-haiku dm-tree dnspython docker-pycreds docopt
  docutils dvc earthengine-api easydict ecos einops eli5 emcee emoji entrypoints et-xmlfile etils exceptiongroup executing faker fastapi fasteners
  fastparquet fastprogress filelock fiona fire flake8 flask flask-cors flax flit-core folium fonttools formulaic fqdn frozendict frozenlist fsspec
  ftfy future fuzzywuzzy gast gdown gensim geographiclib geojson geopandas geopy gevent gin-config gitdb gitpython glob2 gmpy2 google-api-core
  google-api-python-client google-auth google-auth-oauthlib google-cloud-core google-cloud-storage google-crc32c google-pasta google-resumable-media
  googleapis-common-protos gpflow gpustat gputil gql gradio graphql-core greenlet grpcio gunicorn gym gymnasium h11 h2 h5netcdf h5py hdbscan
  hdf5plugin hdf5storage heapdict holidays holoviews hpack html5lib httpcore httplib2 httpx huggingface-hub humanfriendly humanize hvplot hydra-core
  hyperframe hyperopt hypothesis identify idna idna-ssl imagecodecs imagehash imageio imageio-ffmpeg imagesize imbalanced-learn imgaug immutables
  importlib-metadata importlib-resources imutils inflection iniconfig intervaltree ipdb ipycanvas ipyevents ipykernel ipyleaflet ipympl ipyparallel
  ipython ipython-genutils ipython-pygments-lexers ipywebrtc ipywidgets isodate isoduration isort itsdangerous jax jaxlib jdcal jedi jeepney jellyfish
  jinja2 jinja2-time jmespath joblib jsmin json5 jsonpatch jsonpickle jsonpointer jsonschema jsonschema-specifications jupyter jupyter-client
  jupyter-console jupyter-contrib-core jupyter-contrib-nbextensions jupyter-core jupyter-events jupyter-highlight-selected-word jupyter-latex-envs
  jupyter-lsp jupyter-nbextensions-configurator jupyter-server jupyter-server-fileid jupyter-server-mathjax jupyter-server-terminals
  jupyter-server-ydoc jupyter-ydoc jupyterlab jupyterlab-git jupyterlab-pygments jupyterlab-server jupyterlab-widgets jupyterthemes jupytext kaggle
  keras keras-applications keras-preprocessing keras-tuner kerchunk keyring kiwisolver langcodes lark latexcodec lazy-loader lazy-object-proxy
  levenshtein libpysal librosa lifelines lightgbm lightning lime line-profiler littleutils llvmlite lmfit locket loguru lxml lz4 mako mapclassify
  markdown markdown-it-py markupsafe matplotlib matplotlib-inline matplotlib-venn mccabe mdurl memory-profiler meshio metpy mido missingno mistune
  ml-collections ml-dtypes mlflow mlxtend mne mock more-itertools moviepy mpl-scatter-density mpmath mrcfile multidict multipledispatch multiprocess
  munch munkres murmurhash mypy mypy-extensions myst-parser namex narwhals natsort nbclassic nbclient nbconvert nbdime nbformat nbsphinx nbstripout
  nbval neptune nest-asyncio netcdf4 networkx nibabel nilearn nltk nodeenv nose notebook notebook-shim numba numcodecs numdifftools numexpr numpy
  numpydoc oauth2client oauthlib obspy olefile omegaconf onnx onnxruntime openpyxl opt-einsum optax optree optuna orjson osqp outdated overrides
  owslib packaging palettable pandas pandas-datareader pandocfilters panel papermill param paramiko parso partd path pathlib2 pathspec pathtools pathy
  patsy pendulum pep8 pexpect pickleshare pillow pims pingouin pint pkginfo pkgutil-resolve-name platformdirs plotly plotnine pluggy ply plyfile
  pmdarima polars pooch portalocker poyo praw pre-commit preshed pretty-midi prettytable progressbar2 prometheus-client promise prompt-toolkit
  propcache prophet proto-plus protobuf psutil psycopg2-binary ptyprocess pulp pure-eval py py-cpuinfo py4j pyarrow pyasn1 pyasn1-modules pybedtools
  pybigwig pybind11 pybtex pybtex-docutils pycocotools pycodestyle pycparser pycryptodome pyct pydantic pydantic-core pydata-sphinx-theme pydicom
  pydocstyle pydot pydotplus pydub pyepsg pyerfa pyfaidx pyflakes pygame pyglet pygments pyhamcrest pyjwt pykalman pylint pyls-black pymongo pymysql
  pynacl pynndescent pynrrd pynvml pyopengl pyopenssl pyparsing pypdf pypdf2 pyproj pyrsistent pysam pyserial pyshp pysocks pyspark pytesseract pytest
  pytest-cov pytest-mock pytest-runner pytest-timeout pytest-xdist python-dateutil python-docx python-dotenv python-json-logger python-lsp-server
  python-rapidjson python-slugify python-utils pytoolconfig pytools pytorch-lightning pytz pytzdata pyu2f pyvista pyviz-comms pywavelets pyyaml pyzmq
  qdarkstyle qrcode qtawesome qtconsole qtpy qudida rapidfuzz rasterio recommonmark referencing regex requests requests-oauthlib requests-toolbelt
  resampy retrying rfc3339-validator rfc3986 rfc3986-validator rich rich-argparse rioxarray rope rpds-py rsa rtree ruamel-yaml ruff rx s3fs s3transfer
  sacred sacremoses safetensors scanpy schedule scikeras scikit-image scikit-learn scikit-optimize scikit-video scipy scrapy scs seaborn secretstorage
  selenium send2trash sentence-transformers sentencepiece sentry-sdk setproctitle setuptools setuptools-scm shap shapely shellingham shortuuid
  simplegeneric simpleitk simplejson simpy singledispatch six sktime slicer slicerator smart-open smmap sniffio snowballstemmer snuggs
  sortedcontainers soupsieve spacy spacy-legacy spacy-loggers sphinx sphinx-book-theme sphinx-rtd-theme sphinxcontrib-applehelp sphinxcontrib-bibtex
  sphinxcontrib-devhelp sphinxcontrib-htmlhelp sphinxcontrib-jsmath sphinxcontrib-qthelp sphinxcontrib-serializinghtml sphinxcontrib-websupport
  sqlalchemy sqlparse srsly stack-data starlette statsmodels streamlit structlog sympy tabulate tblib tenacity tensorboard tensorboardx tensorflow
  tensorflow-addons tensorflow-cpu tensorflow-datasets tensorflow-hub tensorflow-metadata tensorflow-probability termcolor terminado testpath
  text-unidecode textblob textdistance tf-keras tf2onnx theano thinc threadpoolctl three-merge tifffile timm tinycss2 tokenizers toml tomli tomlkit
  toolz torchaudio torchmetrics torchvision tornado tqdm trackpy traitlets transformers transforms3d trimesh tslearn tweepy twine typed-ast typeguard
  typer typer-slim types-python-dateutil typing-extensions typing-inspection typing-utils tzlocal ujson umap-learn uncertainties unicodedata2
  unidecode uproot uproot-methods uri-template uritemplate urllib3 uvicorn virtualenv wandb wasabi watchdog wcwidth webcolors webencodings
  websocket-client websockets werkzeug wheel whichcraft widgetsnbextension wordcloud wrapt xarray xgboost xlrd xlsxwriter xlwt xmltodict xyzservices
  y-py yacs yapf yarl yellowbrick yfinance ypy-websocket zarr zict zipp zope-event zope-interface zstandard
