package rvjdk;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Base64;

/** Carries out a case. */
final class Services {
    private Services() {}

    static byte[] run(Case test) throws GeneralSecurityException {
        try {
            return serve(test);
        } catch (GeneralSecurityException | RuntimeException | Error thrown) {
            throw thrown;
        } catch (Throwable checked) {
            throw new GeneralSecurityException(checked);
        } finally {
            test.wipe();
        }
    }

    private static byte[] serve(Case test) throws Throwable {
        return switch (test.service) {
            case "ml-kem" -> Lattices.kem(test);
            case "ml-dsa" -> Lattices.signature(test);
            case "checksum" -> Checksums.run(test);
            case "cipher" -> Ciphers.run(test);
            case "digest" -> digest(test);
            case "base64" -> base64(test);
            case "numbers" -> Numbers.run(test);
            case "ecdh" -> Curves.agree(test);
            case "ecdsa" -> Curves.verify(test);
            case "xdh" -> Curves.agreeOnU(test);
            case "eddsa" -> Curves.verifyEdwards(test);
            case "eddsa-sign" -> Curves.signEdwards(test);
            case "call" -> OwnCalls.run(test);
            default -> throw new LinkageError("no service " + test.service);
        };
    }

    private static byte[] digest(Case test) throws GeneralSecurityException {
        MessageDigest digest = MessageDigest.getInstance(test.algorithm, "SUN");
        byte[] array = test.inputArray(0);
        ByteBuffer buffer = test.usesBuffers() ? test.inputBuffer() : null;
        int at = 0;
        for (int size : test.updates) {
            if (buffer != null) {
                digest.update(buffer.limit(test.inputOffset + at + size));
            } else {
                digest.update(array, test.inputOffset + at, size);
            }
            at += size;
        }
        return digest.digest();
    }

    private static byte[] base64(Case test) {
        boolean url = test.algorithm.equals("URL-safe");
        boolean mime = test.algorithm.equals("MIME");
        Base64.Encoder encoder = url ? Base64.getUrlEncoder() : mime ? Base64.getMimeEncoder() : Base64.getEncoder();
        Base64.Decoder decoder = url ? Base64.getUrlDecoder() : mime ? Base64.getMimeDecoder() : Base64.getDecoder();
        if (!test.usesBuffers()) {
            return test.backwards ? decoder.decode(test.input) : encoder.encode(test.input);
        }
        ByteBuffer output = test.backwards ? decoder.decode(test.inputBuffer()) : encoder.encode(test.inputBuffer());
        byte[] result = new byte[output.remaining()];
        output.get(result);
        return result;
    }
}
