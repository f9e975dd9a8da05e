/** The exception that a broker throws when it cannot use its storage. */
@NullMarked
package dev.millrace.broker.journal;

import org.jspecify.annotations.NullMarked;
