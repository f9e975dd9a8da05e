/**
 * The outbox: a table that takes jobs in the caller's transaction, and the relay that sends them.
 */
@NullMarked
package dev.millrace.spring.internal.outbox;

import org.jspecify.annotations.NullMarked;
