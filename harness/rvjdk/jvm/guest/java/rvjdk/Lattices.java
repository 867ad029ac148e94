package rvjdk;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.spec.NamedParameterSpec;
import java.security.spec.X509EncodedKeySpec;
import javax.crypto.KEM;

/** ML-KEM and ML-DSA. A private key is made from its seed, because releases differ in how they encode one. */
final class Lattices {
    /** The bytes that precede the key itself in an X.509 encoding. */
    private static final int X509_HEADER = 22;

    private Lattices() {}

    /** Gives the public key, and then the ciphertext and the secret, or the secret of the given ciphertext. */
    static byte[] kem(Case test) throws GeneralSecurityException {
        KeyPair pair = keyPair(test, "SunJCE");
        byte[] publicKey = pair.getPublic().getEncoded();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(publicKey, X509_HEADER, publicKey.length - X509_HEADER);
        KEM kem = KEM.getInstance(test.algorithm, "SunJCE");
        if (test.backwards) {
            out.writeBytes(kem.newDecapsulator(pair.getPrivate()).decapsulate(test.input).getEncoded());
        } else {
            KEM.Encapsulated sent = kem.newEncapsulator(pair.getPublic(), new Given(test.input)).encapsulate();
            out.writeBytes(sent.encapsulation());
            out.writeBytes(sent.key().getEncoded());
        }
        return out.toByteArray();
    }

    /** Gives the public key and the deterministic signature, or whether the given signature is good. */
    static byte[] signature(Case test) throws GeneralSecurityException {
        Signature signature = Signature.getInstance(test.algorithm, "SUN");
        if (test.backwards) {
            KeyFactory keys = KeyFactory.getInstance(test.algorithm, "SUN");
            signature.initVerify(keys.generatePublic(new X509EncodedKeySpec(test.key)));
            signature.update(test.aad);
            return new byte[] {(byte) (signature.verify(test.input) ? 1 : 0)};
        }
        KeyPair pair = keyPair(test, "SUN");
        signature.initSign(pair.getPrivate(), new Given(new byte[32]));
        signature.update(test.aad);
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.writeBytes(pair.getPublic().getEncoded());
        out.writeBytes(signature.sign());
        return out.toByteArray();
    }

    private static KeyPair keyPair(Case test, String provider) throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance(test.algorithm, provider);
        generator.initialize(new NamedParameterSpec(test.algorithm), new Given(test.key));
        return generator.generateKeyPair();
    }

    /** Hands out the given bytes in turn. */
    @SuppressWarnings("serial")
    private static final class Given extends SecureRandom {
        private final ByteBuffer rest;

        Given(byte[] bytes) {
            super(null, null);
            rest = ByteBuffer.wrap(bytes);
        }

        @Override
        public void nextBytes(byte[] bytes) {
            rest.get(bytes);
        }
    }
}
