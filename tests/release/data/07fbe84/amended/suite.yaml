extends: builtin
name: amended
weights: {financial: 7}
