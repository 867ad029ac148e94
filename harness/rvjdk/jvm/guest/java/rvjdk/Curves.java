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
import javax.crypto.KeyAgreement;

/** Elliptic curves. A case's algorithm is the curve, and a point is its two coordinates, big-endian. */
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
