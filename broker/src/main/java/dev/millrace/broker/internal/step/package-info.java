/**
 * What all parts of the engine share about the running step: whether it may write, its effects, its
 * time, and its failure.
 */
@NullMarked
package dev.millrace.broker.internal.step;

import org.jspecify.annotations.NullMarked;
