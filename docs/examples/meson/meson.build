project('example', 'cuda', 'cpp')
executable('fill', '../fill.cu', dependencies: dependency('cuda', modules: ['cudart']))
