/** The commands that queue other commands and run them as one step. */
@NullMarked
package dev.millrace.broker.internal.handler.transaction;

import org.jspecify.annotations.NullMarked;
