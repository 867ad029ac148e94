package rvjdk;

import java.math.BigInteger;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.Signature;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.ECParameterSpec;
import java.security.spec.ECPoint;
import java.security.spec.ECPrivateKeySpec;
import java.security.spec.ECPublicKeySpec;
import java.security.spec.EdECPoint;
import java.security.spec.EdECPrivateKeySpec;
import java.security.spec.EdECPublicKeySpec;
import java.security.spec.NamedParameterSpec;
import java.security.spec.XECPrivateKeySpec;
import java.security.spec.XECPublicKeySpec;
import javax.crypto.KeyAgreement;

/**
 * Elliptic curves. A case's algorithm is the curve, and a point is its two coordinates, big-endian.
 * Curve25519's points are encoded as in RFC 7748 and RFC 8032.
 */
final class Curves {
    private Curves() {}

    /** The key is a private one, and the input is the other party's point. */
    static byte[] agree(Case test) throws GeneralSecurityException {
        ECParameterSpec curve = curve(test);
        KeyAgreement agreement = KeyAgreement.getInstance("ECDH", "SunEC");
        agreement.init(keys().generatePrivate(new ECPrivateKeySpec(new BigInteger(1, test.key), curve)));
        agreement.doPhase(publicKey(test.input, curve), true);
        return agreement.generateSecret();
    }

    /** The key is a point, and the associated data is the input's signature. Gives 1 if that is good, or else 0. */
    static byte[] verify(Case test) throws GeneralSecurityException {
        Signature signature = Signature.getInstance("SHA256withECDSAinP1363Format", "SunEC");
        signature.initVerify(publicKey(test.key, curve(test)));
        signature.update(test.input);
        return new byte[] {(byte) (signature.verify(test.aad) ? 1 : 0)};
    }

    /** As {@link #agree}, for X25519. */
    static byte[] agreeOnU(Case test) throws GeneralSecurityException {
        NamedParameterSpec curve = new NamedParameterSpec(test.algorithm);
        KeyFactory keys = KeyFactory.getInstance(test.algorithm, "SunEC");
        KeyAgreement agreement = KeyAgreement.getInstance(test.algorithm, "SunEC");
        agreement.init(keys.generatePrivate(new XECPrivateKeySpec(curve, test.key)));
        agreement.doPhase(keys.generatePublic(new XECPublicKeySpec(curve, coordinate(test.input))), true);
        return agreement.generateSecret();
    }

    /** As {@link #verify}, for Ed25519. */
    static byte[] verifyEdwards(Case test) throws GeneralSecurityException {
        EdECPoint point = new EdECPoint(test.key[test.key.length - 1] < 0, coordinate(test.key));
        EdECPublicKeySpec key = new EdECPublicKeySpec(new NamedParameterSpec(test.algorithm), point);
        Signature signature = Signature.getInstance(test.algorithm, "SunEC");
        signature.initVerify(KeyFactory.getInstance(test.algorithm, "SunEC").generatePublic(key));
        signature.update(test.input);
        return new byte[] {(byte) (signature.verify(test.aad) ? 1 : 0)};
    }

    /** The key is a private one. Ed25519 draws no random numbers, so there is one right signature. */
    static byte[] signEdwards(Case test) throws GeneralSecurityException {
        EdECPrivateKeySpec key = new EdECPrivateKeySpec(new NamedParameterSpec(test.algorithm), test.key);
        Signature signature = Signature.getInstance(test.algorithm, "SunEC");
        signature.initSign(KeyFactory.getInstance(test.algorithm, "SunEC").generatePrivate(key));
        signature.update(test.input);
        return signature.sign();
    }

    /** Little-endian, and without the top bit. */
    private static BigInteger coordinate(byte[] encoded) {
        byte[] reversed = new byte[encoded.length];
        for (int i = 0; i < encoded.length; i++) {
            reversed[i] = encoded[encoded.length - 1 - i];
        }
        return new BigInteger(1, reversed).clearBit(8 * encoded.length - 1);
    }

    private static ECParameterSpec curve(Case test) throws GeneralSecurityException {
        AlgorithmParameters parameters = AlgorithmParameters.getInstance("EC", "SunEC");
        parameters.init(new ECGenParameterSpec(test.algorithm));
        return parameters.getParameterSpec(ECParameterSpec.class);
    }

    private static KeyFactory keys() throws GeneralSecurityException {
        return KeyFactory.getInstance("EC", "SunEC");
    }

    private static PublicKey publicKey(byte[] point, ECParameterSpec curve) throws GeneralSecurityException {
        int size = point.length / 2;
        ECPoint at = new ECPoint(new BigInteger(1, point, 0, size), new BigInteger(1, point, size, size));
        return keys().generatePublic(new ECPublicKeySpec(at, curve));
    }
}
