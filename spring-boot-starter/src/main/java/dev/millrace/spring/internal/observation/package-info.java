/** Micrometer observations of adds and handlers, which give metrics, traces and log context. */
@NullMarked
package dev.millrace.spring.internal.observation;

import org.jspecify.annotations.NullMarked;
