# `make docs` renders a copy of nbs/ that _sitegen prepares, with its sidebar.yml and katex/.
project:
  type: website
  output-dir: _docs
  resources: [katex/, "*.js"]

execute:
  enabled: false

format:
  html:
    theme: [default, styles.scss]
    toc: true
    toc-depth: 2
    highlight-style: github
    code-overflow: scroll
    include-after-body:
      text: <script src="/search.js"></script><script src="/overflow.js"></script>
    html-math-method: {method: katex, url: /katex/}
    # Results bring their own tables, whose labels must stay text.
    html-table-processing: none
    grid: {sidebar-width: 300px, body-width: 880px, margin-width: 230px}

website:
  title: markov_cpsi
  page-navigation: true
  search: {location: navbar, type: overlay}
  navbar:
    background: primary
    pinned: true
    left:
      - {text: Lessons, href: lessons.md}
      - {text: Case studies, href: 06_cases/01_onegin.ipynb}
      - {text: Which function?, href: 08_manual/01_choosing.ipynb}
      - {text: Teaching, href: 08_manual/05_teaching.ipynb}
      - {text: API, href: api/index.md}
  sidebar:
    style: docked
    collapse-level: 1

metadata-files: [sidebar.yml]
