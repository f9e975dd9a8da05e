/** Reading certificates and keys, and making TLS engines of them. */
@NullMarked
package dev.millrace.server.tls;

import org.jspecify.annotations.NullMarked;
