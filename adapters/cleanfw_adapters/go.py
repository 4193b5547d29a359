from cleanfw import Adapter


def cleanfw_adapter() -> Adapter:
    return Adapter(api_version=1, summary="Not written yet")
