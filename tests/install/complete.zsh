# complete.zsh FOLDER LINE: types the line and a tab into an interactive zsh, and prints what the line became.
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${1:A} \$fpath); autoload -U compinit; compinit -u -D"
zpty -w shell 'show() { print -r "LINE<$BUFFER>END"; exit }; zle -N show; bindkey "^X" show'
zpty -w -n shell "$2"$'\t\C-x'
zpty -r shell output '*LINE<slurm*>END*'
print -r -- "${${output##*LINE<}%%>END*}"
