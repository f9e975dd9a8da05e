/** The commands that work on keys of any type, and on whole databases. */
@NullMarked
package dev.millrace.broker.internal.handler.key;

import org.jspecify.annotations.NullMarked;
