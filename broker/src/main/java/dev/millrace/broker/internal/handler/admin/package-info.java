/** The commands about connections and the server, as opposed to data. */
@NullMarked
package dev.millrace.broker.internal.handler.admin;

import org.jspecify.annotations.NullMarked;
