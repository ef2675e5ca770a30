// Package repotest holds the tests of the repository as a whole: the rules on
// imports and purity, and the docs' snippets and links. It has no code of its own.
package repotest
